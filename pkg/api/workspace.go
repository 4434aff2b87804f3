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

// FindWorkspace returns the inherited workspace, or else that of the current folder.
func FindWorkspace(ctx context.Context) *Workspace {
	if inherited := InheritedWorkspace(); inherited != nil {
		return inherited
	}
	found, err := checkout.Find(ctx)
	if errors.Is(err, checkout.ErrNone) {
		return &Workspace{}
	} else if err != nil { // a remote that cannot be read counts as one on an unknown host
		found.Remotes = append(found.Remotes, checkout.Remote{})
	}
	workspace := &Workspace{Dir: found.Dir}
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
