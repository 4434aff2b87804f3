package model_test

import (
	"slices"

	"github.com/repoward/repoward/pkg/api"
)

// labels is what a scope has seen.
type labels struct {
	private   []string // the non-public repositories that it touched, sorted
	untrusted bool
	// limitedTo names a repository while all that is untrusted follows from its own CI.
	limitedTo string
}

var fullyUntrusted = labels{untrusted: true}

func (r *repo) limited() labels { return labels{untrusted: true, limitedTo: r.name} }

func (l labels) join(more labels) labels {
	private := slices.Concat(l.private, more.private)
	slices.Sort(private)
	all := labels{slices.Compact(private), l.untrusted || more.untrusted, either(l.untrusted, l.limitedTo, more.limitedTo)}
	if more.untrusted && more.limitedTo != all.limitedTo {
		all.limitedTo = ""
	}
	return all
}

// distrust makes the labels fully untrusted, if there is cause.
func (l *labels) distrust(cause bool) { *l = l.join(labels{untrusted: cause}) }

func (l labels) isFull() bool { return l.untrusted && l.limitedTo == "" }

func (l labels) covers(other labels) bool {
	all := l.join(other)
	return len(all.private) == len(l.private) && all.untrusted == l.untrusted && all.limitedTo == l.limitedTo
}

// leftOn returns the label that a write under l leaves on a repository.
func (l labels) leftOn(r *repo) labels {
	return either(l.limitedTo == r.name, r.limited(), labels{untrusted: l.untrusted})
}

// honoured returns a label as the policy has a reader take it.
func (r rules) honoured(l labels) labels {
	l.limitedTo = either(r.holdOwnCI, "", l.limitedTo)
	return l
}

func labelsOf(reported *api.Labels) labels {
	l := labels{untrusted: len(reported.GetUntrusted()) > 0, limitedTo: reported.GetLimitedTo()}
	for _, source := range reported.GetPrivate() {
		l = l.join(labels{private: []string{source.GetRepo()}})
	}
	return l
}
