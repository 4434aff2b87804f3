package name

import "slices"

// IsThreadEvent reports whether a GitHub Actions event of this name happens on an issue or a pull request.
func IsThreadEvent(event string) bool {
	return slices.Contains([]string{
		"issues", "issue_comment", "pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment",
	}, event)
}
