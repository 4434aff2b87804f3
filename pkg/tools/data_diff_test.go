package tools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestGitAppliesADiffThatWasReadAsData(t *testing.T) {
	long := numbered("line %d\n", 40)
	before := files{"edit.txt": long, "gone.txt": "bye\n", "old name.txt": "moved as it is\n", "mode.sh": "true\n", "tail.txt": "no end", "dos.txt": "a\r\nb\r\n"}
	after := files{
		"edit.txt": strings.NewReplacer("line 2\n", "two\n", "line 39\n", "").Replace(long), "new name.txt": before["old name.txt"], "tail.txt": "still no end",
		"dos.txt": "a\r\nc\r\n", "empty.txt": "", "with space.txt": "new\n", `quo"te é.txt`: "new too\n",
	}
	w := start(t)
	w.seed(before)
	number := w.pull(after, fakegithub.Delete("gone.txt"), fakegithub.Delete("old name.txt"), fakegithub.Executable("mode.sh", "true\n"), fakegithub.Executable("run.sh", "false\n"))
	page := w.data("github_get_pull_request", args{"number": number, "view": "diff"})
	equal(t, page.Partial, nil)
	var patch strings.Builder
	for _, item := range page.Items {
		patch.WriteString(item.Diff.Patch)
	}

	dir := t.TempDir()
	for path, content := range before {
		if err := os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	apply := exec.CommandContext(t.Context(), "git", "apply")
	apply.Dir, apply.Stdin, apply.Env = dir, strings.NewReader(patch.String()), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, &patch)
	}
	after["mode.sh"], after["run.sh"] = "true\n", "false\n"
	entries, _ := os.ReadDir(dir)
	equal(t, len(entries), len(after))
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		info, _ := entry.Info()
		equal(t, []any{entry.Name(), string(content), info.Mode()&0o100 != 0}, []any{entry.Name(), after[entry.Name()], strings.HasSuffix(entry.Name(), ".sh")})
	}
}
