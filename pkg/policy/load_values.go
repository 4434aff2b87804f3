package policy

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
)

// parseItems parses every item of a list and reports the bad ones.
func parseItems[T any](l *loader, at keyPath, items []string, parse func(string) (T, error)) []T {
	var parsed []T
	for i, item := range items {
		if l.full() {
			break
		}
		value, err := parse(item)
		if err != nil {
			l.add(at.item(i), "%s: %v", quoteValue(item), err)
			continue
		}
		parsed = append(parsed, value)
	}
	return parsed
}

func checkChoice[T ~string](l *loader, at keyPath, value T, choices ...T) T {
	value = T(strings.ToLower(string(value)))
	if !slices.Contains(choices, value) {
		l.add(at, "%s: must be one of %q", quoteValue(string(value)), choices)
	}
	return value
}

func (l *loader) between(at keyPath, n, least, most int) int {
	if n < least || n > most {
		l.add(at, "%d: must be from %d to %d", n, least, most)
	}
	return n
}

func (l *loader) duration(at keyPath, text string, least, most time.Duration) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		l.add(at, "%s: must be a number with the unit s, m or h, such as 90s, 10m or 168h", quoteValue(text))
	} else if d < least || d > most {
		l.add(at, "%s: must be from %v to %.0fh", quoteValue(text), least, most.Hours())
	}
	return d
}

func parseNamedRepoPattern(s string) (RepoPattern, error) {
	p, err := parseRepoPattern(s)
	if err == nil && p.owner == "*" {
		err = errors.New("name the owner; it may be * only in repos.read_only, repos.deny and a role's repos")
	}
	return p, err
}

func parseRegexp(s string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(s)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("not a regular expression in Go's syntax: %s", bad.Code)
	} else if err != nil {
		return nil, err
	}
	// The second sample catches \b, which needs a word beside it.
	if at := re.FindStringIndex("a"); re.MatchString("") || at != nil && at[0] == at[1] {
		return nil, errors.New("matches the empty string, so it would match any text")
	}
	return re, nil
}

var associations = []string{
	"OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN", "NONE",
}

func parseAssociation(s string) (string, error) {
	s = strings.ToUpper(s)
	if !slices.Contains(associations, s) {
		return "", fmt.Errorf("must be one of %s", strings.Join(associations, ", "))
	}
	return s, nil
}

var loginSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}(\[bot\])?$`)

func parseLogin(s string) (string, error) {
	s = strings.TrimPrefix(s, "@")
	if !loginSyntax.MatchString(s) {
		return "", errors.New(`must be one GitHub login, such as octocat or "dependabot[bot]"`)
	}
	return strings.ToLower(s), nil
}

func parseLabel(s string) (string, error) {
	if s == "" || s != strings.TrimSpace(s) {
		return "", errors.New("a label cannot be empty, or start or end with a space")
	}
	return s, nil
}

var (
	hostSyntax = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// A wildcard needs two labels after it, so that *.com is refused.
	logHostSyntax = regexp.MustCompile(`^((\*\.[a-z0-9_-]+\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:[1-9][0-9]{0,4})?$`)
)

func parseLinkHost(s string) (string, error) {
	s = strings.ToLower(s)
	if !hostSyntax.MatchString(s) {
		return "", errors.New("must be a host name alone, such as docs.example.com")
	}
	return s, nil
}

func parseLogHost(s string) (string, error) {
	s = strings.ToLower(s)
	if !logHostSyntax.MatchString(s) {
		return "", errors.New(`must be a host without scheme or path, such as logs.example.com:8443 or "*.example.com"`)
	}
	return s, nil
}

// parseAPIURL checks the address that the daemon's credential is sent to.
func parseAPIURL(s string) (string, error) {
	u, err := parseWebURL(s, "https://api.github.com/ or https://HOST/api/v3/")
	if err != nil {
		return "", err
	}
	host := u.Hostname()
	hosted := host == "github.com" || strings.HasSuffix(host, ".github.com") || strings.HasSuffix(host, ".ghe.com")
	if hosted && (!strings.HasPrefix(u.Host, "api.") || strings.Trim(u.Path, "/") != "") {
		return "", fmt.Errorf("is not the API's address; write https://api.%s/", strings.TrimPrefix(strings.TrimPrefix(host, "www."), "api."))
	}
	return strings.TrimRight(u.String(), "/") + "/", nil
}
