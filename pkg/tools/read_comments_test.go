package tools_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

var remark = regexp.MustCompile(`remark \d+\.`)

// remarksIn follows the cursor to the end, and calls between after each page.
func (w *world) remarksIn(tool string, a args, between func(page int)) []string {
	w.t.Helper()
	var text strings.Builder
	for cursor, page := "", 0; page < 100 && (page == 0 || cursor != ""); page++ {
		r := w.call(tool, with(a, args{"cursor": cursor})).Allowed()
		text.WriteString(framedIn(r))
		if cursor = r.Cursor; cursor != "" {
			between(page)
		}
	}
	return remark.FindAllString(text.String(), -1)
}

func TestACursorSurvivesCommentsThatComeAndGo(t *testing.T) {
	for _, tool := range []string{"github_get_issue", "github_get_pull_request"} {
		for _, newestFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(tool, newestFirst), func(t *testing.T) {
				w := start(t, "limits: {max_result_bytes: 8000}")
				w.seed()
				number := w.pull(files{"a.txt": "a\n"})
				w.repo.EditIssue(number, "Long", "remark 0."+strings.Repeat(" and on", 2000))
				var ids []int64
				var want []string
				add := func(padding int) {
					want = append(want, fmt.Sprintf("remark %d.", len(want)+1))
					ids = append(ids, w.repo.AddComment(number, "maya", want[len(want)-1]+strings.Repeat(" so", padding)))
				}
				for i := range 205 {
					add(map[int]int{120: 5000}[i])
				}
				atFirst := 0
				got := w.remarksIn(tool, args{"number": number, "newest_first": newestFirst}, func(page int) {
					if page < 4 {
						add(0)
					}
					if page == 4 { // by now these have been read, and all later ones move
						gone := ids[:3]
						if newestFirst {
							gone = ids[202:205]
						}
						for _, id := range gone {
							w.repo.DeleteComment(id)
						}
					}
				})
				if newestFirst { // those that came once the comments had begun are behind the cursor
					if atFirst = slices.Index(want, got[1]) + 1; atFirst < 205 {
						t.Fatalf("the newest is %s", got[1])
					}
					want = want[:atFirst]
					slices.Reverse(want)
				}
				equal(t, got, append([]string{"remark 0."}, want...))
			})
		}
	}
}

func TestACursorSurvivesNewReviewsAndReplies(t *testing.T) {
	for _, newestFirst := range []bool{false, true} {
		w := start(t, "limits: {max_result_bytes: 8000}")
		w.seed()
		number := w.pull(files{"a.txt": "a\n"})
		var want []string
		var ids []int64
		for i := range 110 {
			want = append(want, fmt.Sprintf("remark %d.", i))
			ids = append(ids, w.repo.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", Path: "a.txt", Line: 1, Body: want[i]}))
		}
		if newestFirst {
			slices.Reverse(want)
			slices.Reverse(ids)
		}
		equal(t, w.remarksIn("github_get_pull_request", args{"number": number, "view": "threads", "newest_first": newestFirst}, func(int) {
			w.repo.AddReview(number, fakegithub.Review{Author: "maya", Body: "Later."})
			w.repo.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", ReplyTo: ids[0], Body: "Later."})
		}), want)
	}
}
