package ctl

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckoutFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	admin := (&fakeAdmin{launcher: true}).start(t)
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	do := func(line string) {
		t.Helper()
		if err := exec.CommandContext(t.Context(), "git", strings.Fields(line)...).Run(); err != nil {
			t.Fatal(err)
		}
	}
	finds := func(checkout string, flags ...string) {
		t.Helper()
		run(t, append(append([]string{"run", "exec", "--principal", "ci"}, flags...), "true")...).want(exitDone)
		admin.wantActions(t, "start ci|"+checkout+"||||false|6h0m0s", "end run_1")
	}
	refuses := func(why string) {
		t.Helper()
		if o := run(t, "run", "exec", "--principal", "ci", "true").want(exitUsage, why, "--checkout R", "--no-checkout"); strings.Contains(o.stderr, "hidden") {
			t.Errorf("credentials were printed: %s", o.stderr)
		}
		admin.wantActions(t)
	}

	refuses("not in a git checkout")
	do("init --quiet")
	refuses("no git remote")
	do("remote add origin https://me:hidden@github.com/acme/web.git")
	do("remote add ssh git@github.com:Acme/Web")
	t.Chdir(filepath.Join(dir, ".git", "refs"))
	finds("acme/web")

	do("remote set-url --push ssh git@github.com:acme/secret")
	refuses("acme/web and acme/secret")
	finds("acme/secret", "--checkout", "acme/secret")
	finds("", "--no-checkout")
	do("remote remove ssh")

	do("config submodule.lib.url https://me:hidden@github.com/acme/secret")
	refuses("submodules")
	do("config --remove-section submodule.lib")

	t.Setenv("GITHUB_SERVER_URL", "https://git.example:8443")
	refuses("not a repository on git.example")
	do("config url.https://git.example:8443/.insteadOf https://me:hidden@github.com/")
	finds("acme/web")

	writeFile(t, filepath.Join(dir, ".git", "config"), "[hidden")
	refuses(`"git remote --verbose" failed`)
}
