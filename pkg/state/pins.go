package state

import (
	"slices"

	"github.com/repoward/repoward/pkg/name"
)

// Pin is something that an approval takes for granted.
type Pin struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Pins are the conditions of one held call. If any differs later, the approval is stale.
type Pins []Pin

// The pins that the guard itself reads.
const (
	PinHead       = "head"
	PinBaseCommit = "base commit"
	PinAutoMerge  = "auto-merge"
	// PinBehind is the id of the held call that this one builds on. Until that has landed, PinHead names it too.
	PinBehind = "place in the stack"
	// PinOwnBranch says that the call has created its branch, and has yet to commit to it.
	PinOwnBranch = "own branch"
	// PinWrites is a digest of all that the approver was shown of the writes.
	PinWrites = "content"
)

// NewBranch is the value of PinHead for a branch that does not exist.
const NewBranch = "a new branch"

// Value returns a pin's value, or "" if there is no such pin.
func (p Pins) Value(name string) string {
	if i := slices.IndexFunc(p, func(pin Pin) bool { return pin.Name == name }); i >= 0 {
		return p[i].Value
	}
	return ""
}

// Changed returns the name of the first of these pins that now differs.
func (p Pins) Changed(now Pins) (name string, changed bool) {
	for _, pin := range p {
		if now.Value(pin.Name) != pin.Value {
			return pin.Name, true
		}
	}
	return "", false
}

// On returns the pins of a stacked call, now that the one ahead has left the branch at head.
func (p Pins) On(head name.SHA) Pins {
	p = slices.Clone(p)
	for i, pin := range p {
		if pin.Name == PinHead {
			p[i].Value = head.String()
		}
	}
	return p
}

// beforeCommit returns the pins of a call that has only put its branch at the commit's parent.
func (p Pins) beforeCommit(parent name.SHA) Pins {
	if p.Value(PinHead) == NewBranch {
		return append(p.On(parent), Pin{PinOwnBranch, "created"})
	}
	return p.On(parent)
}

// after returns the pins of a call whose commit has landed. They allow only the rest of it, on exactly that commit.
func (p Pins) after(commit name.SHA) Pins {
	rest := slices.DeleteFunc(slices.Clone(p), func(pin Pin) bool {
		return slices.Contains([]string{PinHead, PinBaseCommit, PinAutoMerge, PinOwnBranch, PinWrites}, pin.Name)
	})
	return append(rest, Pin{PinHead, commit.String()})
}
