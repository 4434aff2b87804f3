package remoterun

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/repoward/repoward/pkg/api"
)

// notInNames is all that an id, a tool or a repository cannot hold. Nothing that the agent wrote goes into the summary.
var notInNames = regexp.MustCompile(`[^\w./-]`)

func plain(s string) string { return notInNames.ReplaceAllString(s, "") }

// report gives the links of a run's held calls, in the job's log and its summary.
func (j *job) report(runID string, ended *api.EndJobResponse) {
	if len(ended.GetHeld()) == 0 {
		j.say("Ended %s. Writes: %d.", runID, ended.GetWrites())
		return
	}
	var log, summary strings.Builder
	for _, held := range ended.GetHeld() {
		link, tool, repo := fmt.Sprintf("%s/approvals/%s", j.gateway, plain(held.GetId())), plain(held.GetTool()), plain(held.GetRepo())
		fmt.Fprintf(&log, "\n  %s  %s in %s", link, tool, repo)
		fmt.Fprintf(&summary, "- `%s` in `%s`: <%s>\n", tool, repo, link)
	}
	j.say("Ended %s. Held for approval:%s", runID, &log)
	j.addToSummary("### Held for approval by repoward\n\n" + summary.String())
}

// addToSummary does not fail the job, whose log has the same links.
func (j *job) addToSummary(markdown string) {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteString("\n\n" + markdown)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		j.say("cannot write the job's summary: %s", err)
	}
}
