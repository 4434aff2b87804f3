package launcher

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// credentialName matches the job's own tokens, and such names as GH_TOKEN, GITHUB_PERSONAL_ACCESS_TOKEN and INPUT_GITHUB-TOKEN.
	credentialName = regexp.MustCompile(`(?i)^ACTIONS_(ID_TOKEN_REQUEST_.*|RUNTIME_TOKEN)$|(^|_)(GITHUB|GH)[_-](\w+_)?(TOKEN|PAT)$`)
	// gitHubToken matches one under any name.
	gitHubToken = regexp.MustCompile(`\b(gh[pousr]_|github_pat_)\w{30}`)
)

// WithoutCredentials returns an environment less the tokens with which an agent could reach GitHub by itself, or start another run.
func WithoutCredentials(environ []string) []string {
	const shortestSecret = 16
	var secrets []string
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); credentialName.MatchString(name) && len(value) >= shortestSecret {
			secrets = append(secrets, value)
		}
	}
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return credentialName.MatchString(name) || gitHubToken.MatchString(value) || slices.Contains(secrets, value)
	})
}
