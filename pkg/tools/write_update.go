package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

type updatePull struct {
	number    int
	title     string
	body      *string
	ready     bool
	reviewers []string
	state     string
}

// maxReviewers is GitHub's limit for one pull request.
const maxReviewers = 15

var (
	reviewerSyntax = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}(/\w[\w.-]{0,99})?$`)
	stateSyntax    = regexp.MustCompile(`^(?i:open|closed)$`)
)

func (a *updatePull) params() []param {
	title := titleParam(&a.title)
	title.isRequired = false
	openOrClosed := matching("state", &a.state, stateSyntax, "one of open, closed")
	openOrClosed.schema.Enum = []string{"open", "closed"}
	return []param{
		numberParam(&a.number), title, erasableProse("body", &a.body).about("Empty clears it"), boolean("ready", &a.ready), openOrClosed,
		list("reviewers", &a.reviewers, maxReviewers, func(reviewer *string) param {
			return matching("", reviewer, reviewerSyntax, "a login without @, or a team as org/slug")
		}).about("Logins or org/team"),
	}
}

// erasableProse is prose for which a blank text differs from none.
func erasableProse(key string, into **string) param {
	text := new(string)
	p := prose(key, text)
	takeProse := p.decode
	p.keepsEmpty, p.decode = true, func(field string, raw json.RawMessage, seen *inspection) (value, error) {
		v, err := takeProse(field, raw, seen)
		if *into = text; *text == "" {
			v = seen.sealed("")
		}
		return v, err
	}
	return p
}

func (a *updatePull) precheck(*policy.Effects) error {
	switch a.state = strings.ToLower(a.state); {
	case a.title == "" && a.body == nil && !a.ready && len(a.reviewers) == 0 && a.state == "":
		return errors.New("title, body, ready, reviewers, state: at least one is required; ready can only be true")
	case a.state == "closed" && a.asksForReview():
		return errors.New("state: closed cannot be used with ready or reviewers")
	}
	return nil
}

func (a *updatePull) asksForReview() bool { return a.ready || len(a.reviewers) > 0 }

func (a *updatePull) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	update, err := a.update(ctx, env)
	if err != nil {
		return nil, err
	}
	pull, steps := update.Pull, update.Needed()
	if len(steps) == 0 {
		return pullAlreadySo(env, state.Landed{Number: a.number, URL: pull.HTMLURL}, "pull request #%d is already as asked", a.number), nil
	}
	// An approved call keeps its steps, so that one which failed half-way is still the call that was approved.
	for step := range strings.FieldsSeq(env.Held.Value(pinSteps)) {
		steps = append(steps, effect.UpdateKind(step))
	}
	writes := update.Writes(steps)
	var kinds, words []string
	for _, write := range writes {
		f := write.Footprint()
		kinds, words = append(kinds, string(f.Update.Kind)), append(words, f.Step())
	}
	what := fmt.Sprintf("pull request #%d: %s", a.number, strings.Join(words, "; "))
	plan := newPlan("Update "+what, "Updated "+what+".", writes...)
	plan.Pin(pinSteps, strings.Join(kinds, " "))
	if update.Title != nil {
		pinReplaced(env, plan, pinTitle, pull.Title, update.ChangesTitle())
	}
	if update.Body != nil {
		pinReplaced(env, plan, pinBody, pull.Body, update.ChangesBody())
	}
	plan.AddContext("Pull request", describePull(pull))
	return plan, nil
}

// update reads the pull request, and refuses what GitHub would.
func (a *updatePull) update(ctx context.Context, env *Env) (u github.PullUpdate, err error) {
	u = github.PullUpdate{Body: a.body, Ready: a.ready, State: a.state}
	if a.title != "" {
		u.Title = &a.title
	}
	for _, reviewer := range a.reviewers {
		if org, _, isTeam := strings.Cut(reviewer, "/"); isTeam && !strings.EqualFold(org, env.Repo.Name().Owner()) {
			return u, invalid("reviewers: %s is not a team of %s.", reviewer, env.Repo.Name().Owner())
		}
		if reviewer = strings.ToLower(reviewer); !slices.Contains(u.Reviewers, reviewer) {
			u.Reviewers = append(u.Reviewers, reviewer)
		}
	}
	err = together(
		func() (err error) { u.Pull, err = env.Repo.Pull(ctx, a.number); return err },
		func() (err error) { u.Unasked, err = env.Repo.Unasked(ctx, a.number, u.Reviewers); return err })
	switch {
	case err != nil:
	case pullState(u.Pull) == "merged":
		err = github.Errorf(github.Conflict, "Pull request #%d is already merged, so nothing was done. Do not try again.", a.number)
	case u.Pull.State != "open" && a.state == "" && a.asksForReview():
		err = github.Errorf(github.Conflict, "Pull request #%d is closed, so nothing was done. Add state: open to reopen it.", a.number)
	case slices.Contains(u.Reviewers, u.Pull.User.Person()):
		err = invalid("reviewers: %s opened the pull request, and so cannot review it.", u.Pull.User.Person())
	}
	return u, err
}

// pinReplaced makes an approval stale if the text that it overwrites changes, unless to the very text that was approved.
func pinReplaced(env *Env, plan *inspect.Plan, pin, old string, changes bool) {
	if held := env.Held.Value(pin); held != "" && !changes {
		plan.Pin(pin, held)
	} else {
		plan.Pin(pin, fmt.Sprintf("%.32s", env.Digest([]byte(old))))
	}
}

// pullAlreadySo is alreadySo for an update, which the rules still judge by whose pull request it is.
func pullAlreadySo(env *Env, existing state.Landed, format string, args ...any) *inspect.Plan {
	plan := alreadySo(existing, format, args...)
	plan.Writes, plan.Pins = []effect.Write{github.KeepPull{Number: existing.Number}}, env.Held
	return plan
}
