package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
)

// EntryOf says how a text of this origin came to be in the tool's result, unless the caller named it.
func (t *Tool) EntryOf(origin policy.Origin) policy.Entry {
	switch kind := origin.Posting.Kind; {
	case !t.Filtered:
		return ""
	case t.Lists, origin.Entry == policy.InList, origin.Kind == policy.FromRepo && !origin.Names[0].IsZero():
		return policy.InList
	case origin.Kind == policy.FromLog, kind != "" && kind != flow.Thread:
		return policy.Attached
	}
	return ""
}

// Withhold takes items out of the report, says which and how to get them, and returns their origins.
func (r *Report) Withhold(p *policy.Policy, filter policy.Filter, labels flow.Labels, reading policy.Reading) []policy.Origin {
	withheld := r.takeOut(p.Withholds(filter, labels, reading))
	reading.Origins = withheld
	switch after, _ := labels.Join(p.LabelsOf(reading)); {
	case len(withheld) == 0:
	case filter != policy.FilterDefault:
		r.Notes = slices.Insert(r.Notes, 0, fmt.Sprintf("Withheld by trusted_only: %d of %d parts, which an outsider could have written: %s.", len(withheld), len(r.Items), describeWithheld(withheld)))
	case isLimited(p, after):
		r.sayWithheld(withheld, "with, or written after, this repository's CI output", "from then on "+limitedMeans(p))
	default:
		r.sayWithheld(withheld, byOutsider, "from then on "+untrustedMeans(p))
	}
	return withheld
}

// WithholdForFollowUp is Withhold for the items that could end a follow-up.
func (r *Report) WithholdForFollowUp(mayEndIt func(policy.Origin) bool) []policy.Origin {
	withheld := r.takeOut(mayEndIt)
	if len(withheld) > 0 {
		r.sayWithheld(withheld, byOutsider, "if any of it is new to you, your follow-up ends")
	}
	return withheld
}

func (r *Report) takeOut(leavesOut func(policy.Origin) bool) (withheld []policy.Origin) {
	for i, item := range r.Items {
		if leavesOut(item.Origin) {
			withheld, r.Items[i] = append(withheld, item.Origin), item.stub()
		}
	}
	return withheld
}

const byOutsider = "that an outsider could have written"

func (r *Report) sayWithheld(withheld []policy.Origin, why, cost string) {
	how := "pass trusted_only: false"
	if withheld[0].Posting.Kind == flow.Thread {
		how = "read one by its number, or " + how
	}
	r.Notes = slices.Insert(r.Notes, 0, fmt.Sprintf("Withheld %s %s: %s. To see any, %s; %s.",
		inspect.Count(len(withheld), "item"), why, describeWithheld(withheld), how, cost))
}

// stub is what is left of a withheld item: its place, the kinds of its values, and a thread's number.
func (it *Item) stub() *Item {
	stub := &Item{withheld: true, at: it.at}
	for _, value := range it.values {
		left := result.Item{Kind: kindOfValue(value), Withheld: true}
		if it.Origin.Posting.Kind == flow.Thread {
			left.Number = int(it.Origin.Posting.ID)
		}
		stub.holds(left)
	}
	return stub
}

// describeWithheld gives threads' numbers, and counts the rest. It has none of an outsider's words, not even a login.
func describeWithheld(origins []policy.Origin) string {
	var parts, nouns []string
	counts := map[string]int{}
	for _, origin := range origins {
		noun := "other part"
		switch kind := origin.Posting.Kind; {
		case kind == flow.Thread:
			parts = append(parts, fmt.Sprintf("#%d", origin.Posting.ID))
			continue
		case kind != "":
			noun = strings.ReplaceAll(string(kind), "_", " ")
		case origin.Kind == policy.FromLog:
			noun = "failed check's reason"
		case origin.Entry == policy.InList && origin.Kind != policy.FromRepo:
			noun = "workflow run"
		case origin.Entry == policy.InList:
			noun = "branch name"
		}
		if counts[noun]++; counts[noun] == 1 {
			nouns = append(nouns, noun)
		}
	}
	for _, noun := range nouns {
		parts = append(parts, inspect.Count(counts[noun], noun))
	}
	return strings.Join(parts, ", ")
}
