// Package tools is the table of tools: their arguments and the wording of their
// results. A tool reads through a handle and returns writes as values. It holds
// no rule and supplies no fact: package inspect takes those from the writes.
package tools

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Tool is one row of the table.
type Tool struct {
	Name        string
	Description string
	// Role is the lowest built-in role that has the tool, and RoleApproval says that it needs approval there.
	Role         string
	RoleApproval bool
	Permissions  []github.Permission
	// Filtered tools take trusted_only.
	Filtered bool
	// Lists says that the tool shows only the titles of issues and pull requests.
	Lists bool
	// Destructive tools can remove or overwrite something that git does not keep.
	Destructive bool

	action func() Action
}

// Action is a tool's parsed arguments: a Reader, a Writer, or one of the two
// that the guard answers itself, *Describe and *Wait.
type Action interface {
	params() []param
}

// prechecked is an Action that checks its arguments against each other, and says what they would touch.
// That only lets policy.Precheck refuse a call before GitHub is asked anything. Nothing is allowed by it.
type prechecked interface {
	precheck(*policy.Effects) error
}

// Reader is an Action that only reads.
type Reader interface {
	Action
	Read(context.Context, *Env) (*Report, error)
}

// Writer is an Action that writes. Plan changes nothing.
type Writer interface {
	Action
	Plan(context.Context, *Env) (*inspect.Plan, error)
}

// Env is what a tool may use during one call.
type Env struct {
	inspect.Inspector
	Repo      *inspect.Repo
	Policy    *policy.Policy
	Principal string
	// Page is the page of GitHub's list that the cursor points into.
	Page int
	// After is the last entry of that list that the caller has read, if the cursor says.
	After Entry
	// AsData says that the result is data, of which a page holds far more than one of text.
	AsData bool
	// Held are the pins of the held call that is being carried out, if any.
	Held state.Pins
	// Git is nil unless git made the call.
	Git     *Git
	Cache   *gitcache.Cache
	Origins *origin.Resolver
	// Scope returns the labels that the caller has already, and its name as a writer.
	Scope func() (flow.Labels, flow.Writer)
	// Stack has the scope's held calls on the branch that a write names, each behind the next.
	Stack []inspect.Stacked
	// TrustedOnly says that the role is shown no outsider's text.
	TrustedOnly bool

	// Seen returns the versions of a file that the scope has read or written, latest first.
	Seen func(context.Context, name.Path) ([]state.FileVersion, error)
	// LargestFile is a fact for Decide, set by the tool.
	LargestFile int
	// Read is the version of a file that the tool shows, or says is absent.
	Read state.FileVersion
}

// opens notes that the call needs a file's content, and fails if that is too large to fetch.
func (e *Env) opens(file github.Entry) error {
	e.LargestFile = max(e.LargestFile, file.Size)
	if file.Size > e.Policy.Limits.MaxFileBytes {
		return inspect.ErrFileTooLarge
	}
	return nil
}

// buildOnStack has the call planned on top of the latest held call on its branch, if there is one.
func (e *Env) buildOnStack() (on inspect.Stacked) {
	if len(e.Stack) > 0 {
		on = e.Stack[0]
		e.Repo.BuildOn(on)
	}
	return on
}

// wasStacked says that a held call is carried out behind another, which has moved its branch as the approver was shown.
func (e *Env) wasStacked() bool { return e.Held.Value(state.PinBehind) != "" }

// reader reads files and patches within the policy's limits.
func (e *Env) reader() inspect.Call {
	return inspect.Call{Inspector: e.Inspector, Repo: e.Repo, Policy: e.Policy}
}

func (e *Env) mayRead(paths ...string) bool { return e.reader().MayRead(paths...) }

// fetchAhead is a step to run beside the one that finds a ref's commit. It
// saves the round trips for the tree and for those of paths that may be read.
func (e *Env) fetchAhead(ctx context.Context, ref name.Ref, paths ...name.Path) func() error {
	return func() error {
		readable := slices.DeleteFunc(paths, func(path name.Path) bool { return !e.mayRead(path.String()) })
		e.Repo.FetchAhead(ctx, ref, readable, e.Policy.Limits.MaxFileBytes)
		return nil
	}
}

func invalid(format string, args ...any) error {
	return policy.Refuse(policy.RuleInputInvalid, format, args...)
}

// together runs steps at once and returns the error of the first, in order, that failed.
func together(steps ...func() error) error {
	errs := make([]error, len(steps))
	var running sync.WaitGroup
	for i, step := range steps {
		if i == len(steps)-1 { // which spares a goroutine, and the growing of its stack
			errs[i] = step()
		} else {
			running.Go(func() { errs[i] = step() })
		}
	}
	running.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// All returns the tools of MCP, in the order in which they are listed.
func All() []*Tool { return table }

// Lookup returns the tool of that name, git's included, or nil.
func Lookup(name string) *Tool {
	for _, tools := range [][]*Tool{table, gitTable} {
		if i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
			return tools[i]
		}
	}
	return nil
}

// Catalog describes every tool to the policy loader.
func Catalog() (catalog policy.Catalog) {
	for _, tool := range slices.Concat(table, gitTable) {
		catalog = append(catalog, policy.ToolInfo{Name: tool.Name, Role: tool.Role, RoleApproval: tool.RoleApproval})
	}
	return catalog
}

// TimeFor returns how long a call may take. An MCP client gives up at 60 s, but git may have a whole repository to wait for.
func TimeFor(tool string) time.Duration {
	if tool == policy.FetchTool || tool == policy.PushTool {
		return 30 * time.Minute
	}
	return 45 * time.Second
}

// Writes reports whether the tool changes anything.
func (t *Tool) Writes() bool {
	_, writes := t.action().(Writer)
	return writes
}

// Local reports whether the tool is answered without a repository.
func (t *Tool) Local() bool {
	_, reads := t.action().(Reader)
	return !reads && !t.Writes()
}

// Schema returns the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage {
	call := Call{Tool: t, Action: t.action()}
	return encode(objectSchema(call.params()))
}
