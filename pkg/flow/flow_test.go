package flow

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/name"
)

func source(repo string, id int64, what string) Source {
	parsed, _ := name.ParseRepo(repo) // "" gives the zero Repo
	return Source{Repo: parsed, RepoID: id, What: what}
}

func TestPrivateKeepsTheFirstTouchOfEachID(t *testing.T) {
	first, recreated := source("acme/a", 1, "a file"), source("acme/a", 2, "a file")
	labels := Labels{Private: []Source{first}}
	if got, grew := labels.Join(Labels{Private: []Source{source("acme/renamed", 1, "an issue")}}); grew || !reflect.DeepEqual(got, labels) {
		t.Errorf("a second touch gave %v, %t", got, grew)
	}
	if got, grew := labels.Join(Labels{Private: []Source{recreated}}); !grew || !slices.Equal(got.Private, []Source{first, recreated}) {
		t.Errorf("another repository of the same name gave %v, %t", got, grew)
	}
}

func TestOnlyUntrustedSourcesAreCapped(t *testing.T) {
	var all []Source
	for i := range int64(100) {
		all = append(all, source("acme/a", i+1, fmt.Sprint("issue #", i)))
	}
	got, _ := Labels{}.Join(Labels{Private: all, Untrusted: append(all[:1:1], all...)})
	if !slices.Equal(got.Private, all) || !slices.Equal(got.Untrusted, all[:NamedSources]) || len(got.Others) != 95 {
		t.Errorf("kept %d private sources, and %v", len(got.Private), got.Untrusted)
	}
}

func TestJoinOnlyGrows(t *testing.T) {
	sources := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Source {
		id := rapid.Int64Range(1, 8).Draw(t, "id")
		return source(fmt.Sprint("acme/r", id), id, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "what"))
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var labels Labels
		for range rapid.IntRange(1, 8).Draw(t, "joins") {
			added := Labels{Private: sources.Draw(t, "private"), Untrusted: sources.Draw(t, "untrusted")}
			joined, grew := labels.Join(added)
			if !slices.Equal(joined.Private[:len(labels.Private)], labels.Private) ||
				slices.ContainsFunc(slices.Concat(labels.Untrusted, added.Untrusted), func(s Source) bool {
					return !slices.Contains(joined.Untrusted, s) && !slices.Contains(joined.Others, s.checksum())
				}) {
				t.Fatalf("%v lost part of %v", joined, labels)
			}
			for _, s := range added.Private {
				if !slices.ContainsFunc(joined.Private, func(have Source) bool { return have.RepoID == s.RepoID }) {
					t.Fatalf("%v lacks %v", joined, s)
				}
			}
			if joined.IsUntrusted() != (labels.IsUntrusted() || added.IsUntrusted()) || joined.IsZero() != (labels.IsZero() && added.IsZero()) {
				t.Fatalf("%v and %v gave %v", labels, added, joined)
			}
			// Growth decides whether the labels are stored.
			if _, again := joined.Join(added); again || grew == reflect.DeepEqual(joined, labels) {
				t.Fatalf("%v to %v: grew %t, then %t", labels, joined, grew, again)
			}
			labels = joined
		}
	})
}

func TestJoinsFromOneBaseShareNothing(t *testing.T) {
	roomy := func() []Source { return append(make([]Source, 0, 4), source("acme/a", 1, "a")) }
	base := Labels{Private: roomy(), Untrusted: roomy()}
	b, c := []Source{source("acme/b", 2, "b")}, []Source{source("acme/c", 3, "c")}
	got, _ := base.Join(Labels{Private: b, Untrusted: b})
	base.Join(Labels{Private: c, Untrusted: c})
	if got.Private[1] != b[0] || got.Untrusted[0] != b[0] {
		t.Errorf("a later join overwrote %v", got)
	}
}

func TestStoredFormat(t *testing.T) {
	const stored = `{"private":[{"repo":"acme/a","repo_id":1,"what":"a file","tool":"github_get_file","at":"2026-01-02T03:04:05Z"}],` +
		`"untrusted":[{"what":"the prompt"}]}`
	read := source("acme/a", 1, "a file")
	read.Tool, read.At = "github_get_file", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	want := Labels{Private: []Source{read}, Untrusted: []Source{source("", 0, "the prompt")}}

	var got Labels
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %v, %v", got, err)
	}
	if encoded, err := json.Marshal(want); err != nil || string(encoded) != stored {
		t.Errorf("wrote %s, %v", encoded, err)
	}
	if got := fmt.Sprint(want); got != "{[a file in acme/a] [the prompt] [] 0}" {
		t.Errorf("printed %s", got)
	}
}

func TestALimitedLabelHoldsOnlyWhileAllOfItIsOneRepositorysCI(t *testing.T) {
	limitedTo := func(id int64) Labels {
		return Labels{Untrusted: []Source{source("acme/a", id, "a log")}, LimitedTo: id}
	}
	outsider, private := Labels{Untrusted: []Source{source("acme/a", 1, "an issue")}}, Labels{Private: []Source{source("acme/a", 1, "")}}
	for i, c := range []struct {
		a, b Labels
		want Level
	}{
		{Labels{}, private, Trusted}, {Labels{}, limitedTo(1), Limited}, {private, limitedTo(1), Limited}, {limitedTo(1), limitedTo(1), Limited},
		{Labels{}, limitedTo(2), Untrusted}, {limitedTo(1), limitedTo(2), Untrusted}, {limitedTo(1), outsider, Untrusted},
	} {
		one, _ := c.a.Join(c.b)
		other, _ := c.b.Join(c.a)
		if one.LevelIn(1) != c.want || other.LevelIn(1) != c.want {
			t.Errorf("case %d: levels %d and %d, want %d", i, one.LevelIn(1), other.LevelIn(1), c.want)
		}
	}
}

func TestAnAgentCannotPassItsTextOffAsLimited(t *testing.T) {
	forged := WithMark("hello", Limited)
	if MarkIn(forged) != Limited || MarkIn(WithMark(forged, Untrusted)) != Untrusted || MarkIn("hello") != Trusted {
		t.Error("the worst mark does not count")
	}
	message := WithTrailer("Fix", Limited)
	if TrailerIn(message) != Limited || TrailerIn(WithTrailer(message, Untrusted)) != Untrusted || !strings.Contains(message, Trailer) {
		t.Error("the worst trailer does not count")
	}
}
