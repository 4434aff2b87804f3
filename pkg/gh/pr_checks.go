package gh

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

// waitSeconds is the longest that one call of ci_get_status waits.
const waitSeconds = 45

// checkRow is a line of "pr checks".
type checkRow struct {
	result.Check
	withheld bool
	// description is the reason of a check that failed.
	description string
}

var checkFields = fields[checkRow]{
	"bucket":      func(c checkRow) any { return c.bucket() },
	"completedAt": func(c checkRow) any { return stamp(c.CompletedAt) },
	"description": func(c checkRow) any { return c.description },
	"event":       func(c checkRow) any { return c.Event },
	"link":        func(c checkRow) any { return c.Link },
	"name":        func(c checkRow) any { return c.Name },
	"startedAt":   func(c checkRow) any { return stamp(c.StartedAt) },
	"state":       func(c checkRow) any { return strings.ToUpper(c.State) },
	"workflow":    func(c checkRow) any { return c.Workflow },
}

func (c checkRow) bucket() string {
	switch c.State {
	case "skipped", "neutral":
		return "skipping"
	case "cancelled": //nolint:misspell // GitHub's spelling
		return "cancel"
	}
	return map[string]string{"success": "pass", "failure": "fail", "pending": "pending"}[c.Verdict]
}

func countedChecks(found answer) []result.Item {
	return slices.DeleteFunc(found.of(result.KindCheck), func(item result.Item) bool { return orZero(item.Check).NotCounted })
}

// checks is the state of a commit's CI.
type checks struct {
	rows    []checkRow
	verdict string
}

func (c checks) has(verdict string) bool {
	return slices.ContainsFunc(c.rows, func(row checkRow) bool { return row.Verdict == verdict })
}

func checksOf(found answer) checks {
	c := checks{verdict: orZero(found.one(result.KindStatus).Status).Verdict}
	for _, item := range countedChecks(found) {
		row := checkRow{Check: orZero(item.Check), withheld: item.Withheld}
		for _, other := range found.items {
			if other.Reason != nil && other.Reason.Check == row.Name && row.Verdict == "failure" {
				row.description = strings.TrimSpace(other.Reason.Text)
			}
		}
		c.rows = append(c.rows, row)
	}
	return c
}

// required keeps only the checks that a merge needs, and judges by those.
func (c checks) required() (checks, error) {
	if slices.ContainsFunc(c.rows, func(row checkRow) bool { return row.Required == nil }) {
		return c, errors.New("cannot tell which checks are required: GitHub did not say, or some are withheld. Leave out --required")
	}
	c.rows = slices.DeleteFunc(c.rows, func(row checkRow) bool { return !*row.Required })
	switch {
	case len(c.rows) == 0:
		c.verdict = "none"
	case c.has("failure"):
		c.verdict = "failure"
	case c.has("pending"):
		c.verdict = "pending"
	case c.verdict != "unknown":
		c.verdict = "success"
	}
	return c, nil
}

// checksCommand is the flags of "pr checks".
type checksCommand struct {
	*session
	export                    *export[checkRow]
	watch, failFast, required bool
	interval                  *int
}

func (s *session) prChecks() *cobra.Command {
	cmd := command("checks"+pullOperand, "Show a pull request's CI. Exits 1 if a check failed, and 8 while any is pending", 1)
	c := checksCommand{session: s, export: exportFlags(cmd, checkFields), interval: intervalFlag(cmd, 10)}
	cmd.Flags().BoolVar(&c.watch, "watch", false, "Wait until the checks have finished")
	cmd.Flags().BoolVar(&c.failFast, "fail-fast", false, "Stop waiting at the first failure")
	cmd.Flags().BoolVar(&c.required, "required", false, "Only the checks that a merge requires")
	return running(cmd, func(args []string) error {
		for _, flag := range []string{"fail-fast", "interval"} {
			if cmd.Flags().Changed(flag) && !c.watch {
				return fmt.Errorf("cannot use `--%s` flag without `--watch` flag", flag)
			}
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		sha, pull, err := s.head(t)
		for err == nil {
			var state checks
			if state, err = c.await(t.repo, sha, pull); err != nil {
				break
			}
			watched := sha
			if c.watch { // a push may have come in between
				sha, pull, err = s.head(t)
			}
			if err == nil && sha == watched {
				return c.report(t, state)
			}
		}
		return err
	})
}

func intervalFlag(cmd *cobra.Command, initial int) *int {
	return cmd.Flags().IntP("interval", "i", initial, "The least `seconds` between two calls while waiting")
}

// poll repeats a call until it is done, but not more often than the interval allows.
func (s *session) poll(seconds int, ask func() (done bool, err error)) error {
	for {
		next := time.After(time.Duration(min(max(seconds, 1), 3600)) * time.Second)
		if done, err := ask(); done || err != nil {
			return err
		}
		select {
		case <-next:
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func (c *checksCommand) await(repo repository, sha string, pull *result.Pull) (state checks, err error) {
	q := query{tool: "ci_get_status", args: object{"ref": sha}}
	if c.export.on() && !c.export.wants("description") {
		q.ignores = result.KindReason
	}
	if c.required && pull == nil {
		return state, errors.New("--required needs the pull request's base, and the pull request is withheld. Leave it out, or add --outsiders")
	} else if c.required {
		q.args["base"] = pull.BaseRef
	}
	if c.watch {
		q.args["wait_seconds"], q.args["wait_for_all"] = waitSeconds, !c.failFast
	}
	err = c.poll(*c.interval, func() (bool, error) {
		found, err := c.read(repo, q)
		if state = checksOf(found); err == nil && c.required {
			state, err = state.required()
		}
		return !c.watch || state.verdict != "pending" && (c.failFast || !state.has("pending")), err
	})
	return state, err
}

func (c *checksCommand) report(t thread, state checks) error {
	switch {
	case state.verdict == "none" && c.required:
		return fmt.Errorf("no required checks reported on pull request #%d", t.number)
	case state.verdict == "none":
		return fmt.Errorf("no checks reported on pull request #%d. CI can take a minute to start on a new commit", t.number)
	case c.export.on():
		if err := c.export.print(c.session, each(state.rows, func(row checkRow) object { return c.export.pick(row, row.withheld) })); err != nil {
			return err
		}
	default:
		for _, row := range state.rows {
			c.out.row(cmp.Or(row.Name, withheldText), row.bucket(), elapsed(row.StartedAt, row.CompletedAt), row.Link, row.description)
		}
	}
	switch {
	case state.verdict == "pending":
		return exitPending
	case state.verdict == "success", c.export.on(): // as in gh, JSON tells of a failure by itself
		return nil
	case state.verdict == "unknown":
		return errors.New("not all checks could be read, so success is not certain. Those listed have passed, and asking again will show no more")
	}
	return exitFailed
}
