package gh

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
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

func (s *session) readBranch() (localBranch, error) {
	listed, err := s.git("for-each-ref", "--points-at=HEAD", "refs/heads",
		"--format=%(HEAD)%00%(refname:lstrip=2)%00%(objectname)%00%(push)%00%(push:remotename)")
	for line := range strings.SplitSeq(listed, "\n") {
		if parts := strings.Split(line, "\x00"); len(parts) == 5 && parts[0] == "*" {
			pushedAs := strings.TrimPrefix(parts[3], "refs/remotes/"+parts[4]+"/")
			return localBranch{cmp.Or(pushedAs, parts[1]), parts[1], parts[2]}, nil
		}
	}
	return localBranch{}, fmt.Errorf("could not determine the current branch: %w", cmp.Or(err, errors.New("not on any branch")))
}

// branchSetting returns "" for one that is not set.
func (s *session) branchSetting(branch, key string) string {
	value, _ := s.git("config", "--", "branch."+branch+"."+key)
	return value
}
