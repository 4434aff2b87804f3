package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/agentcli"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/gh"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/githelper"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/termsafe"
)

// StandInForHelper does not return if this program was started as git's remote
// helper, or as gh. It does so in the demo, since "go run" does not build repoward.
func StandInForHelper() {
	switch filepath.Base(os.Args[0]) {
	case githelper.Program:
		os.Exit(githelper.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	case gh.Program:
		os.Exit(agentcli.Main(context.Background(), append([]string{gh.Program}, os.Args[1:]...), os.Stdout, os.Stderr))
	}
}

// envCommand stands in for "repoward env", and keeps what that makes inside the sandbox.
func envCommand() *cobra.Command {
	return &cobra.Command{
		Use: "env DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.Setenv("XDG_RUNTIME_DIR", args[0]); err != nil {
				return err
			}
			line := []string{"env", "--socket", layout.Below(args[0]).AgentSocket, "--agent-id", "demo"}
			if agentcli.Main(cmd.Context(), line, cmd.OutOrStdout(), cmd.ErrOrStderr()) != 0 {
				return errors.New("git was not set up")
			}
			return nil
		},
	}
}

// gitSetup is the shell command that sends git through the sandbox's daemon.
func (b *sandbox) gitSetup() string {
	return fmt.Sprintf(`eval "$(%s demo env %s)"`, b.program, b.dir)
}

// checkGit says why the daemon cannot serve git on this host, if it cannot.
func (b *sandbox) checkGit(ctx context.Context) error {
	return gitcache.Open(filepath.Join(b.dir, "probe"), func() int64 { return 0 }).Check(ctx)
}

// gitWork reports whether git could be used.
func (t *tour) gitWork() bool {
	t.heading("Real git works too, with no credential")
	if err := t.box.checkGit(t.ctx); err != nil {
		t.printf("  Skipped: %s\n", termsafe.Line(err.Error()))
		return false
	}
	repo := t.box.github.Repo(web)
	t.git("git clone", web, `git clone -q `+repo.CloneURL()+` . && git log --format='cloned, at "%s"'`, allowed(`cloned, at "Start"`))
	t.git("git push", "its own branch", `git switch -qc agent/retry && echo 'retries: 3' >retry.yml &&
		git add . && git commit -qm Retry && git push -u origin agent/retry`, allowed(`Pushed 1 new commit`))
	t.git("git push", "change a CI workflow", `echo 'on: issues' >.github/workflows/ci.yml &&
		git commit -qam 'Run on issues' && git push`, denied(policy.RuleDenyWrite))
	if repo.Head("agent/retry") == "" {
		return true // The surprise has been reported.
	}
	repo.Commit("agent/retry", "Retry more often", fakegithub.Files{"retry.yml": "retries: 5\n"})
	t.git("git push --force", "drop a person's commit", `git reset -q --hard HEAD~ && git push --force`, held(policy.RuleGitRewrite))
	return true
}

// gitRefusal finds the verdict and the rule in what git prints.
var gitRefusal = regexp.MustCompile(`DENIED ([\w.]+\w)|APPROVAL REQUIRED(?s:.*?)\b((?:git|flow)\.\w+)`)

// git runs a script in the agent's checkout, with none of the user's own settings for git.
func (t *tour) git(command, aim, script string, want expectation) {
	cmd := exec.CommandContext(t.ctx, "/bin/sh", "-c", t.box.gitSetup()+" && mkdir -p checkout && cd checkout && "+script)
	cmd.Dir = t.box.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.box.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=" + githelper.Protocol,
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com", "GIT_COMMITTER_NAME=Agent", "GIT_COMMITTER_EMAIL=agent@example.com",
	}
	printed, err := cmd.CombinedOutput()
	got := result{text: string(printed)}
	switch refusal := gitRefusal.FindStringSubmatch(got.text); {
	case err == nil:
		got.Decision = string(policy.Allow)
	case refusal == nil:
		got.Decision, got.text = string(policy.Failed), got.text+err.Error()
	case strings.HasPrefix(refusal[0], "DENIED"):
		got.Decision, got.Rule = string(policy.Deny), refusal[1]
	default:
		got.Decision, got.Rule = string(policy.ApprovalRequired), refusal[2]
	}
	t.judge("$ "+command, aim, got, want)
}
