package api

import (
	context "context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/checkout"
	"google.golang.org/protobuf/encoding/protojson"
)

// WorkspaceVariable passes the workspace in which "repoward exec" ran to all that it starts, wherever those run.
const WorkspaceVariable = "REPOWARD_WORKSPACE"

// InheritedWorkspace returns the workspace in WorkspaceVariable, or nil if there is none.
func InheritedWorkspace() *Workspace {
	workspace := &Workspace{}
	if protojson.Unmarshal([]byte(os.Getenv(WorkspaceVariable)), workspace) != nil {
		return nil
	}
	return workspace
}

// FindWorkspace returns the inherited workspace, or else that of the current folder. An agent
// that has moved to another checkout keeps its workspace, and has read that one's remotes too.
func FindWorkspace(ctx context.Context) *Workspace {
	workspace := InheritedWorkspace()
	root, err := checkout.Root(".")
	if workspace == nil {
		workspace = &Workspace{Dir: root}
	} else if root == workspace.GetDir() {
		return workspace
	}
	if errors.Is(err, checkout.ErrNone) {
		return workspace
	}
	found, err := checkout.Find(ctx)
	if err != nil && !errors.Is(err, checkout.ErrNone) { // a remote that cannot be read counts as one on an unknown host
		found.Remotes = append(found.Remotes, checkout.Remote{})
	}
	for _, remote := range slices.Concat(found.Remotes, found.Submodules) {
		workspace.Remotes = append(workspace.Remotes, &Remote{Host: strings.ToValidUTF8(remote.Host, "?"), Path: strings.ToValidUTF8(remote.Path, "?")})
	}
	return workspace
}

// Variable returns the value of WorkspaceVariable.
func (w *Workspace) Variable() string {
	encoded, _ := json.Marshal(w) // it has only strings; protojson would vary its spacing
	return string(encoded)
}
