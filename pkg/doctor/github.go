package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

const (
	works   subject = "credential"
	breadth subject = "breadth"
	reads   subject = "repository"
	ruleset subject = "ruleset"

	githubTimeout = 45 * time.Second
	reposAtOnce   = 4
	tryLater      = "Check the network, HTTPS_PROXY and github.api_url, or try again later."
)

func (in Installation) checkGitHub(ctx context.Context, p *policy.Policy) []Check {
	unknown := func(fix, why string, subjects ...subject) (checks []Check) {
		for _, s := range subjects {
			checks = append(checks, s.is(Unknown, fix, "%s", why))
		}
		return checks
	}
	d := in.Daemon
	if d == nil {
		checks := unknown(askDaemon, "Only the daemon can ask GitHub.", works, breadth, reads, writes, ruleset)
		for _, file := range in.credentialFiles(p) {
			if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
				checks[0] = works.is(Fail, "Put the credential there with mode 600, and run: sudo systemctl restart repowardd", "%s does not exist.", file)
			}
		}
		return checks
	}
	ctx, cancel := context.WithTimeout(ctx, githubTimeout)
	defer cancel()
	needed := neededBy(d.Policy)
	credential, err := d.GitHub.Credential(ctx, needed)
	if err != nil {
		return append([]Check{works.refused(err, "Replace the credential, or correct github_auth, and restart the daemon.")},
			unknown("Mend the credential first.", "That needs a working credential.", breadth, reads, writes, ruleset)...)
	}
	accepted := works.ok("GitHub accepts it.")
	if credential.Login != "" {
		accepted = works.ok("GitHub accepts it, as %s.", credential.Login)
	}

	listed := listedIn(d.Policy)
	perRepo := make([][]Check, len(listed))
	var group errgroup.Group
	group.SetLimit(reposAtOnce)
	for i, pattern := range listed {
		group.Go(func() error {
			perRepo[i] = d.checkRepo(ctx, pattern, credential, needed)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return append([]Check{accepted, d.checkBreadth(ctx, credential, needed)}, slices.Concat(perRepo...)...)
}

// refused tells GitHub's refusal from its being out of reach. The rest of the message is advice for an agent.
func (s subject) refused(err error, fix string) Check {
	cause := err.Error()
	for _, advice := range []string{" Do not ", " Try again", " Check the name"} {
		cause, _, _ = strings.Cut(cause, advice)
	}
	if github.Is(err, github.Unavailable, github.RateLimited) {
		return s.is(Unknown, tryLater, "%s", cause)
	}
	if e, ok := errors.AsType[*github.Error](err); ok && e.Kind == github.Forbidden && e.Said != "" {
		cause, fix = fmt.Sprintf("%s GitHub says: %.300q", cause, e.Said), cmp.Or(e.Remedy, fix)
	}
	return s.is(Fail, fix, "%s", cause)
}

func (s subject) refusedOn(repo name.Repo, err error, fix string) Check {
	check := s.refused(err, fix)
	check.Detail = repo.String() + ": " + check.Detail
	return check
}

// neededBy returns the permissions that the policy's principals can make use of.
func neededBy(p *policy.Policy) (needed []github.Permission) {
	for _, principal := range p.Principals {
		for _, tool := range principal.Role.Tools {
			needed = append(needed, tools.Lookup(tool).Permissions...)
		}
		if principal.Runs {
			needed = append(needed, tools.ThreadPermissions...)
		}
	}
	if p.Receipts.Enabled {
		needed = append(needed, github.StatusesWrite)
	}
	return needed
}

// listedIn returns the names and patterns that grant access.
func listedIn(p *policy.Policy) []string {
	listed := slices.Concat(p.Repos.Allow, p.Repos.ReadOnly).Strings()
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(listed))), func(text string) bool {
		repo, err := name.ParseRepo(text)
		return err == nil && p.Repos.Deny.Match(repo)
	})
}

func (d *Daemon) checkRepo(ctx context.Context, pattern string, credential github.Credential, needed []github.Permission) []Check {
	listed, err := name.ParseRepo(pattern)
	if err != nil {
		const fix = "To have a repository checked, also list it by name."
		checks := []Check{reads.is(Unknown, fix, "%s is a pattern.", pattern)}
		if slices.Contains(d.Policy.Repos.Allow.Strings(), pattern) {
			checks = append(checks, writes.is(Unknown, fix, "%s is a pattern.", pattern), ruleset.is(Unknown, fix, "%s is a pattern.", pattern))
		}
		return checks
	}
	repo := d.GitHub.Repo(listed, []github.Permission{github.ContentsRead})
	info, infoErr := repo.Info(ctx)
	// Any credential that sees a repository may read its metadata.
	if err = infoErr; err == nil && slices.ContainsFunc(needed, func(p github.Permission) bool { return p == github.ContentsRead || p == github.ContentsWrite }) {
		_, err = repo.Branches(ctx, github.PageRequest{Number: 1, Size: 1})
	}
	readable := reads.ok("%s is %s, and can be read.", listed, info.Visibility)
	if err != nil {
		readable = reads.refusedOn(listed, err, "Check the name, and give the credential that repository with contents:read.")
	}
	switch {
	case d.Policy.Repos.ReadOnly.Match(listed): // nothing is written there
		return []Check{readable}
	case infoErr != nil:
		return []Check{readable, ruleset.is(Unknown, "Make it readable first.", "%s cannot be read.", listed)}
	}
	checks := []Check{readable}
	if toWrite := writesNeeded(d.Policy, listed); len(toWrite) > 0 {
		checks = append(checks, checkWrite(ctx, repo, info, credential, toWrite))
	}
	checks = append(checks, checkRuleset(ctx, repo, info.DefaultBranch))
	return append(checks, d.checkSignatures(ctx, repo, info.DefaultBranch, credential)...)
}

func checkRuleset(ctx context.Context, repo *github.Repo, branch name.Branch) Check {
	switch protected, err := repo.RulesetStopsPushes(ctx, branch); {
	case err != nil:
		check := ruleset.refusedOn(repo.Name(), err, "Look at the repository's rules on GitHub.")
		check.Status = Unknown
		return check
	case !protected:
		return ruleset.is(Warn, "On GitHub, add a branch ruleset that requires a pull request. Classic branch protection is not examined.",
			"%s: no ruleset stops a push to %s.", repo.Name(), branch)
	}
	return ruleset.ok("%s: a ruleset stops pushes to %s.", repo.Name(), branch)
}
