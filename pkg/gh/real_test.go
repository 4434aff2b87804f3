package gh

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// realGh runs GitHub's own gh with no network, and returns what it printed.
func realGh(t *testing.T, args ...string) string {
	t.Helper()
	unshare := []string{"--net"}
	if os.Geteuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	cmd := exec.Command("unshare", slices.Concat(unshare, []string{os.Getenv("REPOWARD_REAL_GH")}, args)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "GH_TOKEN=none", "GH_NO_UPDATE_NOTIFIER=1"}
	out, err := cmd.CombinedOutput()
	if len(out) == 0 {
		t.Fatalf("%s printed nothing: %v", cmd, err)
	}
	return string(out)
}

func TestEveryCommandFlagAndFieldExistsInTheRealGh(t *testing.T) {
	if os.Getenv("REPOWARD_REAL_GH") == "" {
		t.Skip("REPOWARD_REAL_GH does not name the real gh")
	}
	if version := realGh(t, "--version"); !strings.HasPrefix(version, "gh version "+followedVersion) || strings.Contains(version, "repoward") {
		t.Fatalf("want the real gh %s, got %s", followedVersion, version)
	}
	var flags, fields int
	var walk func(cmd *cobra.Command)
	walk = func(cmd *cobra.Command) {
		for _, child := range cmd.Commands() {
			walk(child)
		}
		path := strings.Fields(cmd.CommandPath())[1:]
		if cmd.HasSubCommands() || slices.Equal(path, []string{"version"}) {
			return
		} else if slices.Equal(path, []string{"co"}) { // an alias in gh's default configuration
			path = []string{"pr", "checkout"}
		}
		help := realGh(t, append(path, "--help")...)
		if !strings.Contains(help, "USAGE\n  gh "+strings.Join(path, " ")+" ") {
			t.Errorf("gh has no command %q:\n%s", path, help)
		}
		for _, alias := range cmd.Aliases {
			if !strings.Contains(help, "gh "+path[0]+" "+alias+"\n") {
				t.Errorf("gh %q has no alias %s", path, alias)
			}
		}
		check := func(flag *pflag.Flag) {
			short := `(?:-\w, )?`
			if flag.Shorthand != "" {
				short = "-" + flag.Shorthand + ", "
			}
			value := ` \S`
			if flag.Value.Type() == "bool" {
				value = "  "
			}
			if flags++; flag.Name != "outsiders" && !regexp.MustCompile(`(?m)^ +`+short+"--"+flag.Name+value).MatchString(help) {
				t.Errorf("gh %q has no flag --%s with the short form %q and a value like %s", path, flag.Name, flag.Shorthand, flag.Value.Type())
			}
		}
		cmd.LocalFlags().VisitAll(check)
		cmd.InheritedFlags().VisitAll(check)
		if ours := cmd.Annotations[fieldsAnnotation]; ours != "" {
			theirs := realGh(t, append(path, "--json")...)
			for field := range strings.SplitSeq(ours, ",") {
				if fields++; !strings.Contains(theirs, "\n  "+field+"\n") {
					t.Errorf("gh %q has no JSON field %s", path, field)
				}
			}
		}
	}
	walk(newSession(t.Context(), Options{Stdout: io.Discard, Stderr: io.Discard}).commands())
	if t.Logf("checked %d flags and %d fields", flags, fields); flags == 0 || fields == 0 {
		t.Error("nothing was checked")
	}
}
