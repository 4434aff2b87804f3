package gh

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// git returns what a command that needs no network printed.
func (s *session) git(args ...string) (string, error) {
	out, err := exec.CommandContext(s.ctx, "git", args...).Output()
	if failure, ran := errors.AsType[*exec.ExitError](err); ran {
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(string(failure.Stderr)), failure.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// runGit runs commands that may reach GitHub, which goes through the daemon also outside "repoward exec".
func (s *session) runGit(repo repository, commands ...[]string) error {
	s.workspace() // it reads the environment that is about to change
	if err := s.RouteGit(s.ctx, repo.host); err != nil {
		return err
	}
	for _, args := range commands {
		cmd := exec.CommandContext(s.ctx, "git", args...)
		cmd.Stdout, cmd.Stderr = s.Stdout, s.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("failed to run git: %w", err)
		}
	}
	return nil
}

// localBranch is the branch that is checked out.
type localBranch struct {
	// name is what it is pushed as, and local what it is called here.
	name, local, commit string
}

// listedRef is a branch, local or remote-tracking, that is at HEAD's commit.
type listedRef struct {
	isCurrent                                                  bool
	name, commit, target, push, pushRemote, upstream, mergeRef string
}

func (s *session) refsAtHead() (refs []listedRef, err error) {
	listed, err := s.git("for-each-ref", "--points-at=HEAD", "refs/heads", "refs/remotes",
		"--format=%(HEAD)%00%(refname)%00%(objectname)%00%(symref)%00%(push)%00%(push:remotename)%00%(upstream)%00%(upstream:remoteref)")
	for line := range strings.SplitSeq(listed, "\n") {
		if f := strings.Split(line, "\x00"); len(f) == 8 {
			refs = append(refs, listedRef{f[0] == "*", f[1], f[2], f[3], f[4], f[5], f[6], f[7]})
		}
	}
	return refs, err
}

func (s *session) readBranch() (localBranch, error) {
	refs, err := s.refsAtHead()
	at := slices.IndexFunc(refs, func(ref listedRef) bool { return ref.isCurrent })
	if at < 0 {
		return localBranch{}, fmt.Errorf("could not determine the current branch: %w", cmp.Or(err, errors.New("not on any branch")))
	}
	current := refs[at]
	local, remote := strings.TrimPrefix(current.name, "refs/heads/"), "refs/remotes/"+current.pushRemote+"/"
	name := cmp.Or(strings.TrimPrefix(current.push, remote), local)
	isPushedTo := func(tracking string) bool {
		return strings.HasPrefix(tracking, "refs/remotes/") && slices.ContainsFunc(refs, func(ref listedRef) bool { return ref.name == tracking })
	}
	// An upstream that is at another commit, or is the remote's default branch, is only where the work started.
	isDefault := slices.ContainsFunc(refs, func(ref listedRef) bool { return ref.target == current.upstream })
	if !isPushedTo(remote+name) && isPushedTo(current.upstream) && !isDefault {
		name = strings.TrimPrefix(current.mergeRef, "refs/heads/")
	}
	return localBranch{name, local, current.commit}, nil
}

// branchSetting returns "" for one that is not set.
func (s *session) branchSetting(branch, key string) string {
	value, _ := s.git("config", "--", "branch."+branch+"."+key)
	return value
}
