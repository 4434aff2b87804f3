package tools

import (
	"time"

	"github.com/repoward/repoward/pkg/github"
)

// maxListPages bounds the requests of one call that lists issues, pull requests or runs.
const maxListPages = 5

func entryAt(created time.Time, id int64) Entry { return Entry{max(created.Unix(), 0), id} }

// scan reads one of GitHub's lists that has the newest first, past the entries that are not wanted.
type scan[T any] struct {
	fetch   func(github.PageRequest) (github.Page[T], error)
	entryOf func(*T) Entry
	wanted  func(*T) bool
	// pageSize must be the same for each cursor of a call.
	limit, pageSize int
}

// placed is an entry, with the place from which a scan starts with it.
type placed[T any] struct {
	entry *T
	at    place
}

// from reads on from the cursor, and tells the report where to go on.
func (s scan[T]) from(env *Env, report *Report) (found []placed[T], err error) {
	request, seen := github.PageRequest{Number: env.Page, Size: s.pageSize}, map[Entry]bool{}
	report.More, report.next = true, place{request.Number, env.After}
	isPast := func(entry *T) bool { return env.After == (Entry{}) || s.entryOf(entry).isOlder(env.After) }
	for range maxListPages {
		page, err := s.fetch(request)
		if err != nil {
			return nil, err
		}
		// Entries that have left the list since the last call pull later ones onto earlier pages.
		if len(seen) == 0 && request.Number > 1 && (len(page.Items) == 0 || isPast(page.Items[0])) {
			request.Number--
			report.next.page = request.Number
			continue
		}
		for _, entry := range page.Items {
			at := s.entryOf(entry)
			if isPast(entry) && !seen[at] {
				if s.wanted(entry) {
					if len(found) == s.limit {
						return found, nil
					}
					found = append(found, placed[T]{entry, place{request.Number, justBefore(at, true)}})
				}
				report.next.after = at
			}
			seen[at], report.next.page = true, request.Number
		}
		if report.More = page.More; !page.More {
			break
		}
		request.Number++
	}
	return found, nil
}
