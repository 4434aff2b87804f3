// Package launcher is what "repowardctl run exec" and "repoward run" share: what
// they declare about a run, and how they run its command.
package launcher

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/name"
)

const chooseCheckout = `say which repository's files the agent has, since it can read them:
--checkout R   those of owner/name
--no-checkout  none`

// Flags are what a launcher declares about a run.
type Flags struct {
	principal, checkout, trigger, actor, branch string
	noCheckout, trustedPrompt                   bool
	ttl                                         time.Duration
}

// AddTo defines the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.Func("principal", "the principal's `NAME` in the policy", setNonEmpty(&f.principal))
	flags.Func("checkout", "the agent has repository `R` on disk", setNonEmpty(&f.checkout))
	flags.BoolVar(&f.noCheckout, "no-checkout", false, "the agent has no repository on disk")
	flags.Func("trigger", "the issue or pull request `R#N` that caused the run", setNonEmpty(&f.trigger))
	flags.Func("actor", "the `LOGIN` that sent the trigger's event", setNonEmpty(&f.actor))
	flags.BoolVar(&f.trustedPrompt, "trusted-prompt", false, "no outsider's text is in the prompt")
	flags.Func("branch", "also let the run commit to the branch `R:NAME`", setNonEmpty(&f.branch))
	flags.DurationVar(&f.ttl, "ttl", 6*time.Hour, "the token expires after `TIME`")
}

// setNonEmpty refuses "". In a script, an unset variable would otherwise select a default.
func setNonEmpty(value *string) func(string) error {
	return func(s string) error {
		if *value = s; s == "" {
			return errors.New("it cannot be empty")
		}
		return nil
	}
}

// Request checks the flags. Its errors repeat no value, which may be a URL with a token.
func (f Flags) Request() (*api.StartRunRequest, error) {
	switch {
	case f.noCheckout == (f.checkout != ""):
		return nil, errors.New(chooseCheckout)
	case f.actor != "" && f.trigger == "":
		return nil, errors.New("--actor needs --trigger: it is who caused that event")
	case f.ttl <= 0:
		return nil, errors.New("--ttl must be more than zero, such as 30m or 6h")
	}
	request := &api.StartRunRequest{Principal: f.principal, Actor: f.actor, TrustedPrompt: f.trustedPrompt, Ttl: durationpb.New(f.ttl)}
	if f.checkout != "" {
		repo, err := name.ParseRepo(f.checkout)
		if err != nil {
			return nil, fmt.Errorf("--checkout %w", err)
		}
		request.Checkout = repo.String()
	}
	if f.trigger != "" {
		trigger, ok := parseThread(f.trigger)
		if !ok {
			return nil, errors.New("--trigger must be owner/name#number, such as acme/web#7")
		}
		request.Trigger = trigger.String()
	}
	if f.branch != "" {
		repoName, branchName, _ := strings.Cut(f.branch, ":")
		repo, err := name.ParseRepo(repoName)
		if err != nil || branchName == "" {
			return nil, errors.New("--branch must be owner/name:branch, such as acme/web:fix-login")
		}
		branch, err := name.ParseBranch(branchName)
		if err != nil {
			return nil, fmt.Errorf("the name in --branch %w", err)
		}
		request.Branch = repo.String() + ":" + branch.String()
	}
	return request, nil
}

// thread is an issue or a pull request.
type thread struct {
	repo   name.Repo
	number uint64
}

func parseThread(s string) (thread, bool) {
	repoName, digits, _ := strings.Cut(s, "#")
	repo, repoErr := name.ParseRepo(repoName)
	number, numberErr := strconv.ParseUint(digits, 10, 31)
	return thread{repo, number}, repoErr == nil && numberErr == nil && number > 0
}

func (t thread) String() string { return fmt.Sprintf("%s#%d", t.repo, t.number) }
