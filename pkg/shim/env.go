package shim

import (
	"os"
	"slices"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/layout"
)

// RunTokenVariable names the environment variable that holds a run's token.
const RunTokenVariable = api.RunTokenVariable

// Variables returns the names of the environment variables that a shim reads.
func Variables() []string {
	return []string{layout.HomeVariable, RunTokenVariable, api.SocketVariable, api.URLVariable}
}

// DropPlaceholders unsets each of Variables that holds a reference to itself.
// That is how some clients pass on a variable that is not set.
func DropPlaceholders() {
	for _, name := range Variables() {
		references := []string{"$" + name, "${" + name + "}", "${" + name + ":-}", "${env:" + name + "}", "{env:" + name + "}"}
		if slices.Contains(references, os.Getenv(name)) {
			os.Unsetenv(name)
		}
	}
}
