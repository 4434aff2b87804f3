package policy

import (
	"slices"

	"github.com/repoward/repoward/pkg/flow"
)

// Entry is a way for a text to be in a result without the caller having named it.
type Entry string

// The kinds of entry.
const (
	// InList is a title or a branch's name among others.
	InList Entry = "list"
	// Attached is a comment or review on the named thread, or a check's output at the named commit.
	Attached Entry = "attached"
)

// Filter is what a call asks to be left out of its result.
type Filter int

// The filters.
const (
	// FilterDefault leaves it to flow.outsiders.
	FilterDefault Filter = iota
	FilterNothing
	FilterUntrusted
)

// FilterFor returns the filter that holds for a role's call, in a scope with these labels.
func (p *Policy) FilterFor(role Role, asked Filter, labels flow.Labels) Filter {
	switch {
	case role.TrustedOnly:
		return FilterUntrusted
	case asked == FilterDefault && (p.Flow.Outsiders == OutsidersShown || labels.IsFullyUntrusted()):
		return FilterNothing
	}
	return asked
}

// Withholds returns a function that says which of a reading's texts a filter leaves out. By default those are the
// entries that would make the scope fully untrusted, or in a list label it at all, unless what it named does so anyway.
func (p *Policy) Withholds(filter Filter, labels flow.Labels, r Reading) func(Origin) bool {
	named := r
	named.Origins = slices.DeleteFunc(slices.Clone(r.Origins), func(origin Origin) bool { return origin.Entry != "" })
	labels, _ = labels.Join(p.LabelsOf(named))
	return func(origin Origin) bool {
		switch level := p.LevelOf(r.Repo, r.Facts.Visibility, origin); {
		case level == flow.Trusted || filter == FilterNothing:
			return false
		case filter == FilterUntrusted:
			return true
		case origin.Entry == "" || labels.IsFullyUntrusted():
			return false
		case level == flow.Limited && !labels.IsUntrusted():
			return origin.Entry == InList
		default:
			return level == flow.Untrusted || labels.LimitedTo != r.Facts.ID
		}
	}
}
