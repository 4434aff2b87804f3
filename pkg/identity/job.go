package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// Job is what a verified token says. Its JSON form is in the audit log.
type Job struct {
	Repo   name.Repo `json:"repository"`
	RepoID int64     `json:"repository_id"`
	Public bool      `json:"public,omitzero"`
	Actor  string    `json:"actor"`
	Event  string    `json:"event_name"`
	Ref    string    `json:"ref,omitzero"`
	// Workflow is the one that the event started, and JobWorkflow the one that has the job's steps.
	Workflow    string `json:"workflow_ref"`
	JobWorkflow string `json:"job_workflow_ref,omitzero"`
	RunID       int64  `json:"run_id"`
	Attempt     int64  `json:"run_attempt"`
	// CheckRunID is zero if the issuer does not give it. All jobs of the attempt then count as one.
	CheckRunID int64 `json:"check_run_id,omitzero"`

	TokenID string    `json:"-"`
	Expires time.Time `json:"-"`
}

// Key is the same for every token of one job.
func (j Job) Key() string {
	return fmt.Sprintf("job/%d/%d/%d/%d", j.RepoID, j.RunID, j.Attempt, j.CheckRunID)
}

// TokenKey stands for this one token.
func (j Job) TokenKey() string { return fmt.Sprintf("jti/%.16x", sha256.Sum256([]byte(j.TokenID))) }

// MayBe refuses a job that a principal does not list. Anyone can get a token from GitHub, so it reveals no list.
func (j Job) MayBe(p *policy.Policy, principal string) error {
	listed := p.Principals[principal].Actions
	if listed == nil {
		return Refuse("principal", "the policy has no principal %.40q with actions", principal)
	} else if !listed.Repos.Match(j.Repo) {
		return Refuse("repository", "the token's repository, %s, is not under actions.repos of principal %s", j.Repo, principal)
	}
	if err := j.checkWorkflow("workflow_ref", j.Workflow, listed); err != nil {
		return err
	}
	// A reusable workflow writes the prompt and the flags, so it must be listed too.
	if err := j.checkWorkflow("job_workflow_ref", cmp.Or(j.JobWorkflow, j.Workflow), listed); err != nil {
		return err
	}
	// Only pull_request_target may take its workflow from another ref than its own.
	if _, ref, _ := strings.Cut(j.Workflow, "@"); j.Ref != "" && j.Ref != ref && j.Event != "pull_request_target" {
		return Refuse("ref", "the token's ref, %.200q, is not that of its workflow_ref", j.Ref)
	}
	return nil
}

func (j Job) checkWorkflow(claim, value string, listed *policy.Actions) error {
	parts := strings.SplitN(value, "/", 3)
	switch {
	case len(parts) < 3 || !strings.EqualFold(parts[0]+"/"+parts[1], j.Repo.String()):
		return Refuse(claim, "the token's %s, %.300q, is not a workflow of its repository, %s", claim, value, j.Repo)
	case slices.Contains(listed.Workflows, parts[2]):
		return nil
	case strings.Contains(parts[2], "@refs/pull/"):
		return Refuse(claim, "the token's %s, %.300q, is a pull request's copy of the workflow, which its author can change; use pull_request_target or issue_comment", claim, value)
	}
	return Refuse(claim, "the file and ref of the token's %s, %.300q, are not under the principal's actions.workflows", claim, value)
}

type claims map[string]json.RawMessage

func parseClaims(payload []byte) (c claims, err error) {
	if json.Unmarshal(payload, &c) != nil {
		return nil, Refuse("token", "the identity token's claims are not a JSON object")
	}
	return c, nil
}

// text returns a string's value, and anything else as it is written.
func (c claims) text(claim string) (s string) {
	if json.Unmarshal(c[claim], &s) != nil {
		return string(c[claim])
	}
	return s
}

func (c claims) time(claim string) time.Time {
	seconds, _ := strconv.ParseFloat(c.text(claim), 64) // go-oidc has refused any other form
	return time.Unix(int64(min(seconds, 1<<40)), 0)
}

func (c claims) job(expires time.Time) (Job, error) {
	var first error
	need := func(claim string, ok bool) {
		if !ok && first == nil {
			first = Refuse(claim, "the token's %s is missing or malformed: %.100q", claim, c.text(claim))
		}
	}
	text := func(claim string) string {
		const longest = 1000
		need(claim, c.text(claim) != "" && len(c.text(claim)) <= longest)
		return c.text(claim)
	}
	id := func(claim string) int64 {
		n, err := strconv.ParseInt(c.text(claim), 10, 64)
		need(claim, err == nil && n > 0)
		return n
	}
	repo, err := name.ParseRepo(c.text("repository"))
	need("repository", err == nil)
	j := Job{
		Repo: repo, RepoID: id("repository_id"), Public: c.text("repository_visibility") == string(policy.Public),
		Actor: text("actor"), Event: text("event_name"), Ref: c.text("ref"), Workflow: text("workflow_ref"), JobWorkflow: c.text("job_workflow_ref"),
		RunID: id("run_id"), Attempt: id("run_attempt"), TokenID: text("jti"), Expires: expires,
	}
	need("actor", name.IsLogin(j.Actor))
	if c.text("check_run_id") != "" {
		j.CheckRunID = id("check_run_id")
	}
	return j, first
}
