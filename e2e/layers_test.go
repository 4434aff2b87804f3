package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
)

// goList runs go list on the product's source, and returns the words that it prints.
func goList(t *testing.T, args ...string) []string {
	t.Helper()
	for _, program := range []string{"repowardd", "repowardctl", "repoward-shim", "repoward"} {
		rig.Program(t, program) // which ties the test's cached result to the source
	}
	listed, err := rig.Go(append([]string{"list"}, args...)...)
	must(t, err)
	return strings.Fields(listed)
}

func TestCtlDoesNotImportTheDaemon(t *testing.T) {
	deps := goList(t, "-deps", rig.Module+"/pkg/ctl")
	if !slices.Contains(deps, rig.Module+"/pkg/api") || slices.Contains(deps, rig.Module+"/pkg/daemon") {
		t.Errorf("pkg/ctl must import pkg/api and not pkg/daemon, but imports %q", deps)
	}
}

func TestAgentProgramsLinkOnlyWhatTheyNeed(t *testing.T) {
	for program, want := range map[string][]string{
		"repoward":      {"agentcli", "api", "checkout", "gh", "githelper", "gitwire", "launcher", "layout", "name", "remoterun", "result", "termsafe", "version"},
		"repoward-shim": {"api", "checkout", "layout", "name", "shim", "version"},
	} {
		var linked []string
		for _, dep := range goList(t, "-deps", rig.Module+"/cmd/"+program) {
			if pkg, ours := strings.CutPrefix(dep, rig.Module+"/pkg/"); ours {
				linked = append(linked, pkg)
			}
		}
		if slices.Sort(linked); !slices.Equal(linked, want) {
			t.Errorf("%s links %q, want %q", program, linked, want)
		}
	}
}

func TestOnlyPackageGitHubImportsGoGitHub(t *testing.T) {
	var importers []string
	for _, edge := range goList(t, "-f", "{{range .Imports}}{{$.ImportPath}},{{.}} {{end}}", rig.Module+"/pkg/...", rig.Module+"/cmd/...") {
		if from, to, _ := strings.Cut(edge, ","); strings.HasPrefix(to, "github.com/google/go-github/") {
			importers = append(importers, from)
		}
	}
	if !slices.Equal(importers, []string{rig.Module + "/pkg/github"}) {
		t.Errorf("go-github is imported by %q", importers)
	}
}
