package policy

import (
	"github.com/repoward/repoward/pkg/name"
)

// The rules for runs: the token, and what the launcher granted.

func (j *judgement) checkRun() {
	const remedy = `Tell the user to start the agent with "repowardctl run exec", and to have the MCP client pass REPOWARD_RUN_TOKEN to the shim.`
	bad := j.facts.BadToken
	switch {
	case !j.principal.Runs && (bad != "" || j.facts.Run != nil):
		// Ignoring the token would put the call into a scope that other jobs share.
		j.deny(RuleRunRequired, "A run token was given, but principal %s has no runs. Tell the user to unset REPOWARD_RUN_TOKEN, or to set runs: true for it.", j.principal.Name)
	case !j.principal.Runs, j.facts.Run != nil:
	case bad == TokenExpired:
		j.deny(RuleRunRequired, "The run has expired. Stop, and tell the user to start a new one, with a longer --ttl.")
	case bad == TokenForeign:
		j.deny(RuleRunRequired, "The run token is another principal's. Tell the user to start the run with --principal %s.", j.principal.Name)
	case bad != "":
		j.deny(RuleRunRequired, "The run token is wrong, or its run has ended or expired. %s", remedy)
	default:
		j.deny(RuleRunRequired, "Principal %s works only inside a run, and no run token was given. %s", j.principal.Name, remedy)
	}
}

func (j *judgement) checkPublicRun() {
	if j.facts.Run.IsPublic() && j.foundNotPublic() {
		// One answer for private and missing, or it would confirm a guessed name.
		j.deny(RulePublicRun, "This run answers in public, and %s is not a public repository that repoward can see. Work without it.", j.req.Repo)
	}
}

// targets reports whether the call is for this very repository, rather than a later one of its name.
func (j *judgement) targets(repo name.Repo, id int64) bool {
	return repo == j.req.Repo && (j.facts.Repo == nil || j.facts.Repo.ID == id)
}

func (j *judgement) isGranted(branch name.Branch) bool {
	run := j.facts.Run
	return run != nil && run.Grant != nil && run.Grant.Branch == branch && j.targets(run.Grant.Repo, run.Grant.RepoID)
}
