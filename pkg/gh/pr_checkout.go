package gh

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

func (s *session) prCheckout(use string) *cobra.Command {
	cmd := command(use+" {<number> | <url> | <branch>}", "Check out a pull request with git", 1)
	branch := cmd.Flags().StringP("branch", "b", "", "The local branch's `name` (default: that of the head)")
	detach := cmd.Flags().Bool("detach", false, "Check it out with no branch")
	force := cmd.Flags().BoolP("force", "f", false, "Reset an existing local branch to the pull request")
	submodules := cmd.Flags().Bool("recurse-submodules", false, "Then update the submodules")
	cmd.MarkFlagsMutuallyExclusive("branch", "detach")
	return running(cmd, func(args []string) error {
		if _, err := s.checkout(); err != nil {
			return fmt.Errorf("%w. Use `gh repo clone` first", err)
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		ref, local, err := s.sourceOf(t)
		if err != nil {
			return err
		}
		remote, refspec := s.remoteOf(t.repo), ref
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch && remote != "" {
			refspec = "+" + ref + ":refs/remotes/" + remote + "/" + name
		}
		remote, local = cmp.Or(remote, t.repo.url()+".git"), cmp.Or(*branch, local)
		commands := [][]string{{"fetch", "--no-tags", "--", remote, refspec}}
		switch {
		case *detach:
			commands = append(commands, []string{"switch", "--detach", "FETCH_HEAD"})
		case !s.hasBranch(local):
			commands = append(commands, []string{"switch", "--no-track", "--create=" + local, "FETCH_HEAD"},
				[]string{"config", "--", "branch." + local + ".remote", remote}, []string{"config", "--", "branch." + local + ".merge", ref})
		case *force:
			commands = append(commands, []string{"switch", "--", local}, []string{"reset", "--hard", "FETCH_HEAD"})
		default:
			commands = append(commands, []string{"switch", "--", local}, []string{"merge", "--ff-only", "FETCH_HEAD"})
		}
		if *submodules {
			commands = append(commands, []string{"submodule", "sync", "--recursive"}, []string{"submodule", "update", "--init", "--recursive"})
		}
		return s.runGit(t.repo, commands...)
	})
}

func (s *session) hasBranch(name string) bool {
	_, err := s.git("show-ref", "--verify", "refs/heads/"+name)
	return err == nil
}

// sourceOf returns the ref that has a pull request's head, and a name for a local branch.
func (s *session) sourceOf(t thread) (ref, local string, err error) {
	found, err := s.read(t.repo, t.view("details"))
	pull := pullOf(found.one(result.KindPull))
	ref, numbered := fmt.Sprintf("refs/pull/%d/head", t.number), fmt.Sprint("pr-", t.number)
	switch {
	case err != nil:
		return "", "", err
	case pull.HeadRef != "" && pull.State == "open":
		return "refs/heads/" + pull.HeadRef, pull.HeadRef, nil
	case !pull.FromFork:
		return ref, cmp.Or(pull.HeadRef, numbered), nil
	}
	if found, err = s.read(t.repo, t.view("files")); err != nil {
		return "", "", err
	}
	// A fork's owner chose the name, so it must not bring the fork's commits onto a branch of ours.
	local = orZero(found.one(result.KindFiles).Files).HeadRef
	if local == "" || local[0] == '-' || local == pull.BaseRef || s.hasBranch(local) && s.branchSetting(local, "merge") != ref {
		local = numbered
	}
	return ref, local, nil
}
