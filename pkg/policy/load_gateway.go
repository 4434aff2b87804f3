package policy

import (
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (l *loader) approvers() map[string]Approver {
	approvers := map[string]Approver{}
	for _, name := range slices.Sorted(maps.Keys(l.doc.Approvers)) {
		repos, at := l.doc.Approvers[name].Repos, keyPath("approvers").key(name).key("repos")
		if _, given := l.lines[at]; given && len(repos) == 0 {
			l.add(at, "an empty list would leave the approver no repository; list some, or remove the key for all")
		}
		approvers[name] = Approver{Name: name, Repos: parseItems(l, at, repos, parseRepoPattern)}
	}
	return approvers
}

func (l *loader) gateway() (gateway Gateway) {
	d := l.doc.Gateway
	gateway.Users = l.accounts("gateway.users", d.Users)
	if slices.Contains(gateway.Users.uids, 0) && !l.doc.SingleUser {
		l.add("gateway.users", "root is always an operator; give the gateway an OS user of its own")
	}
	var err error
	if gateway.ActionsIssuer, err = parseIssuer(d.ActionsIssuer); err != nil {
		l.add("gateway.actions_issuer", "%v", err)
	}
	if d.URL == "" {
		return gateway
	}
	if gateway.URL, err = parseGatewayURL(d.URL); err != nil {
		l.add("gateway.url", "%v", err)
	}
	if len(d.Users) == 0 && !l.doc.SingleUser {
		l.missing("gateway.users", "name the gateway's OS user, such as [repoward-gateway]")
	}
	return gateway
}

// parseWebURL takes https, or http on loopback. Its errors leave out the value, which may hold a secret.
func parseWebURL(s, example string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("must be a URL such as " + example)
	}
	u.Host = strings.ToLower(u.Host)
	addr, _ := netip.ParseAddr(u.Hostname())
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case u.User != nil || strings.ContainsAny(s, "?#"):
		return nil, errors.New("must not hold credentials, a query or a fragment")
	case u.Port() != "" && (err != nil || port == 0):
		return nil, errors.New("the port must be from 1 to 65535")
	case u.Scheme == "http" && u.Hostname() != "localhost" && !addr.IsLoopback():
		return nil, errors.New("must use https; http is for loopback only")
	}
	return u, nil
}

func parseIssuer(s string) (string, error) {
	u, err := parseWebURL(s, "https://token.actions.githubusercontent.com")
	if err != nil {
		return "", err
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// parseGatewayURL returns an origin as a browser writes it.
func parseGatewayURL(s string) (string, error) {
	u, err := parseWebURL(s, "https://repoward.example.com")
	if err != nil {
		return "", err
	} else if strings.Trim(u.Path, "/") != "" {
		return "", errors.New("must have no path; give the gateway a host name of its own")
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"https": ":443", "http": ":80"}[u.Scheme]), nil
}

var workflowSyntax = regexp.MustCompile(`^\.github/workflows/[^/@*]+\.ya?ml@refs/(heads|tags)/[^*]+$`)

func parseWorkflow(s string) (string, error) {
	if !workflowSyntax.MatchString(s) {
		return "", errors.New("must be one workflow file and its branch or tag, such as .github/workflows/agent.yml@refs/heads/main")
	}
	return s, nil
}

func (l *loader) actions(at keyPath, d actionsDoc) *Actions {
	if len(d.Repos) == 0 {
		l.missing(at.key("repos"), "list the repositories whose jobs may be this principal")
	}
	if len(d.Workflows) == 0 {
		l.missing(at.key("workflows"), "list the workflows that may be this principal, such as .github/workflows/agent.yml@refs/heads/main")
	}
	if l.doc.Gateway.URL == "" {
		l.missing("gateway.url", "a principal with actions needs the gateway")
	}
	return &Actions{Repos: parseItems(l, at.key("repos"), d.Repos, parseNamedRepoPattern), Workflows: parseItems(l, at.key("workflows"), d.Workflows, parseWorkflow)}
}
