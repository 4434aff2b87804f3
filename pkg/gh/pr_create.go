package gh

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

const createPullTool = "github_create_pull_request"

// createCommand is the flags of "pr create".
type createCommand struct {
	*session
	title, head, base                           string
	body                                        func() (*string, error)
	labels, reviewers                           []string
	draft, dryRun, fill, fillFirst, fillVerbose bool
}

func (s *session) prCreate() *cobra.Command {
	cmd := aliased(command("create", "Open a pull request from a branch that has been pushed, or whose push is held", 0), "new")
	c, flags := &createCommand{session: s, body: s.bodyFlags(cmd)}, cmd.Flags()
	flags.StringVarP(&c.title, "title", "t", "", "The `title`")
	flags.StringVarP(&c.head, "head", "H", "", "The `branch` with the commits (default: the current one)")
	flags.StringVarP(&c.base, "base", "B", "", "The `branch` to merge into (default: the repository's)")
	flags.BoolVarP(&c.draft, "draft", "d", false, "Open it as a draft")
	flags.StringSliceVarP(&c.labels, "label", "l", nil, "Then add these `labels`")
	flags.StringSliceVarP(&c.reviewers, "reviewer", "r", nil, "Then ask these `logins` or teams for a review")
	flags.BoolVarP(&c.fill, "fill", "f", false, "Take the title and body from the commits")
	flags.BoolVar(&c.fillFirst, "fill-first", false, "Take them from the first commit")
	flags.BoolVar(&c.fillVerbose, "fill-verbose", false, "Like --fill, with each commit's whole message")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Show what would be opened, and whether it would need approval")
	cmd.MarkFlagsMutuallyExclusive("fill", "fill-first", "fill-verbose")
	return running(cmd, func([]string) error { return c.run() })
}

func (c *createCommand) run() error {
	fills := c.fill || c.fillFirst || c.fillVerbose
	if c.title == "" && !fills {
		return errors.New("must provide `--title` and `--body` (or `--fill`), since nothing prompts")
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	go c.branch() //nolint:errcheck // asked again below
	repo, err := c.repo()
	if err != nil {
		return err
	}
	local, noBranch := c.branch()
	head, err := repo.ownBranch(cmp.Or(c.head, local.name))
	if head == "" && err == nil {
		err = fmt.Errorf("%w\nName the branch with --head", cmp.Or(noBranch, errors.New("the branch's name is empty")))
	}
	if err != nil {
		return err
	}
	args := object{"head": head, "base": c.base, "title": c.title, "body": orZero(body), "draft": c.draft}
	if fills {
		title, filled, err := c.fromCommits(repo, head, local)
		if err != nil {
			return err
		}
		args["title"], args["body"] = cmp.Or(c.title, title), *cmp.Or(body, &filled)
	}
	if c.head == "" { // as in gh, --head means the branch as GitHub has it
		err = c.checkPushed(repo, local, args)
	}
	if err == nil {
		err = c.create(repo, args)
	}
	if refusedWith(err, "Branch "+head+" does not exist. ") {
		return errPushFirst(head)
	}
	return err
}

func errPushFirst(branch string) error {
	return fmt.Errorf("branch %s has commits that are neither on GitHub nor in a held push. Push first: git push -u origin %[1]s", branch)
}

func previewOf(args object) object {
	preview := maps.Clone(args)
	preview["dry_run"] = true
	return preview
}

// checkPushed keeps a pull request from opening without the branch's latest commits.
func (c *createCommand) checkPushed(repo repository, local localBranch, args object) error {
	if tracking, err := c.git("for-each-ref", "--contains", local.commit, "refs/remotes/*/"+local.name); err != nil || tracking != "" {
		return err
	}
	// git knows nothing of a push that was held. A preview names the commit that the pull request would have.
	preview, err := c.call(createPullTool, repo.in(previewOf(args)))
	if err != nil || preview.GetSha() == "" || preview.GetSha() == local.commit {
		return err
	} else if _, err := c.git("merge-base", "--is-ancestor", local.commit, preview.GetSha()); err != nil {
		return errPushFirst(local.name)
	}
	return nil
}

func (c *createCommand) create(repo repository, args object) error {
	hasMore := len(c.labels)+len(c.reviewers) > 0
	if c.dryRun {
		preview, err := c.call(createPullTool, repo.in(previewOf(args)))
		if err == nil {
			if c.out.line(preview.GetText()); hasMore {
				c.say("Labels and reviewers cannot be previewed before the pull request exists.")
			}
		}
		return err
	}
	opened, err := c.writeAndLink(repo, createPullTool, args)
	switch {
	case isHeld(err) && hasMore:
		return fmt.Errorf("%w\nLabels and reviewers are added when you run the same command again, after the approval", err)
	case err != nil || opened.GetDecision() == decisionDryRun:
		return err
	}
	t := thread{repo, int(opened.GetNumber())}
	steps := t.labelSteps(c.labels, nil)
	if len(c.reviewers) > 0 {
		steps = append(steps, t.update(object{"reviewers": c.reviewers}))
	}
	return c.writeAll(repo, steps...)
}

// fromCommits words a pull request as gh's --fill does.
func (c *createCommand) fromCommits(repo repository, head string, local localBranch) (title, body string, err error) {
	base, tip := c.base, "refs/heads/"+head
	if head == local.name {
		tip = local.commit
	}
	if base == "" {
		found, err := c.read(repo, query{tool: "github_get_repo", args: object{"view": "details"}, lookup: true})
		if err != nil {
			return "", "", err
		}
		base = orZero(found.one(result.KindRepo).Repo).DefaultBranch
	}
	log, err := c.git("log", "-z", "--reverse", "--no-show-signature", "--format=%s%n%b", "refs/remotes/"+c.remoteOf(repo)+"/"+base+".."+tip, "--")
	if err != nil || log == "" {
		return "", "", fmt.Errorf("could not find any commits between %s and %s. Fetch the base, or give --title and --body", base, head)
	}
	messages := strings.Split(strings.TrimSuffix(log, "\x00"), "\x00")
	for _, message := range messages {
		subject, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
		if len(messages) == 1 || c.fillFirst {
			return subject, rest, nil
		} else if body += "- " + subject + "\n"; c.fillVerbose && rest != "" {
			body += "  " + strings.ReplaceAll(rest, "\n", "\n  ") + "\n"
		}
	}
	return strings.NewReplacer("-", " ", "_", " ").Replace(head), body, nil
}
