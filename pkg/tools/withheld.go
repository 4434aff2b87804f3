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
func (r *Report) Withhold(p *policy.Policy, filter policy.Filter, labels flow.Labels, reading policy.Reading) (withheld []policy.Origin) {
	all, leavesOut := len(r.Items), p.Withholds(filter, labels, reading)
	for i, item := range r.Items {
		if leavesOut(item.Origin) {
			withheld, r.Items[i] = append(withheld, item.Origin), item.stub()
		}
	}
	if len(withheld) == 0 {
		return nil
	}
	note := fmt.Sprintf("Withheld by trusted_only: %d of %d parts, which an outsider could have written: %s.", len(withheld), all, describeWithheld(withheld))
	if filter == policy.FilterDefault {
		how := "pass trusted_only: false"
		if withheld[0].Posting.Kind == flow.Thread {
			how = "read one by its number, or " + how
		}
		cost := untrustedMeans(p)
		reading.Origins = withheld
		if after, _ := labels.Join(p.LabelsOf(reading)); isLimited(p, after) {
			cost = limitedMeans(p)
		}
		note = fmt.Sprintf("Withheld %s that an outsider could have written: %s. To see any, %s; from then on %s.",
			inspect.Count(len(withheld), "item"), describeWithheld(withheld), how, cost)
	}
	r.Notes = slices.Insert(r.Notes, 0, note)
	return withheld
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
