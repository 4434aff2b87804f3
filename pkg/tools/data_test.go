package tools_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/policy"
	data "github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/store"
	"github.com/repoward/repoward/pkg/tools"
)

func (w *world) request(tool string, a args) guard.Request {
	w.t.Helper()
	encoded, err := json.Marshal(with(a, args{"repo": w.repo.Name()}))
	if err != nil {
		w.t.Fatal(err)
	}
	return guard.Request{User: policy.UserOf(w.UID), Tool: tool, Arguments: encoded, AsData: true}
}

// dataPage is a read's result as data.
type dataPage struct {
	data.Page
	json, text, cursor string
}

func (w *world) data(tool string, a args) dataPage {
	w.t.Helper()
	r := w.Guard.Call(w.t.Context(), w.request(tool, a))
	page := dataPage{json: string(r.Data), text: r.Text, cursor: r.Cursor}
	if err := json.Unmarshal(r.Data, &page.Page); err != nil || r.Decision != policy.Allow {
		w.t.Fatalf("%s %v: %v: %s", tool, a, err, r.Text)
	}
	return page
}

// kinds lists the items, with a ! and any number for those withheld.
func (p dataPage) kinds() string {
	var kinds []string
	for _, item := range p.Items {
		kind := string(item.Kind)
		if item.Withheld {
			kind += strings.TrimSuffix(fmt.Sprint("!", item.Number), "0")
		}
		kinds = append(kinds, kind)
	}
	return strings.Join(kinds, " ")
}

type read struct {
	tool string
	args args
}

// Every text says who wrote it, and holds a credential and, unless it is code, a hidden character.
const insider, outsider = "insiderword", "outsiderword"

func hostile(who string) string { return who + " ze\u200bbra " + token }

// hostileReads fills every field that a person can write, and returns a read of each kind.
func hostileReads(w *world) (reads []read) {
	repo, in, out := w.repo, hostile(insider), hostile(outsider)
	repo.Commit("main", in+"\n\n"+in, files{"zoo.txt": insider + " " + token + "\n", "n/" + insider + "\u200b" + token: "x\n"})
	repo.SetBranch(branch, "main")
	repo.Commit(branch, in, files{"zoo.txt": insider + " again " + token + "\n"})
	fork, forkBranch := repo.Fork("mallory"), outsider+"-"+token
	fork.CommitAs("mallory", forkBranch, out+"\n\n"+out, files{outsider + "\u200b" + token: outsider + " " + token + "\n", outsider + "-" + token: "x\n", "zoo.txt": outsider + "\n"})
	labels := []string{insider + "\u200b"}
	issues := []int{
		repo.AddIssue(fakegithub.Issue{Author: "maya", Title: in, Body: in + "<!-- unseen -->", Labels: labels, Milestone: in}),
		repo.AddIssue(fakegithub.Issue{Author: "mallory", Title: out, Body: out + "<!-- unseen -->", Labels: labels, Milestone: in}),
	}
	pulls := []int{
		repo.AddPull(fakegithub.Pull{Author: "maya", Head: branch, Title: in, Body: in, Labels: labels}),
		repo.AddPull(fakegithub.Pull{Author: "maya", From: fork, Head: forkBranch, Title: in, Body: in}),
		repo.AddPull(fakegithub.Pull{Author: "mallory", Head: branch, Base: "release", Title: out, Body: out}),
	}
	for _, number := range slices.Concat(issues, pulls) {
		repo.AddComment(number, "maya", in)
		repo.AddComment(number, "mallory", out+"<!-- unseen -->")
		reads = append(reads, read{"github_get_issue", args{"number": number}})
	}
	for _, number := range pulls {
		for author, text := range map[string]string{"maya": in, "mallory": out} {
			repo.AddReview(number, fakegithub.Review{Author: author, Body: text})
			repo.AddReviewComment(number, fakegithub.ReviewComment{Author: author, Path: "zoo.txt", Line: 1, Body: text})
		}
		for _, view := range []string{"summary", "diff", "threads", "details", "files", "comments", "reviews", "commits"} {
			reads = append(reads, read{"github_get_pull_request", args{"number": number, "view": view}})
		}
	}
	job := func(name string) []fakegithub.Job {
		return []fakegithub.Job{{Name: name, Conclusion: "failure", Steps: []fakegithub.Step{{Name: name}}, Log: "##[error]" + out + "\n"}}
	}
	for _, run := range []fakegithub.Run{
		{Name: in, Branch: branch, Jobs: job(in)},
		{Name: out, Event: "issues", Jobs: job(out)},
		{Name: out, Path: ".github/workflows/" + outsider + ".yml", From: fork, Branch: forkBranch, Jobs: job(out)},
	} {
		run = repo.AddRun(run)
		reads = append(reads, read{"ci_get_status", args{"ref": run.SHA}}, read{"ci_get_status", args{"view": "run", "run_id": run.ID}},
			read{"ci_get_job_logs", args{"job_id": run.Jobs[0].ID}}, read{"ci_get_job_logs", args{"job_id": run.Jobs[0].ID, "whole": true}})
	}
	repo.AddStatus(branch, fakegithub.Status{Context: in, State: "failure", Description: out, TargetURL: "https://ci.example/" + token})
	repo.AddCheckRun(branch, fakegithub.CheckRun{Name: in, Conclusion: "failure", Title: out, Summary: out, Text: out})
	for _, a := range []args{nil, {"with_body": true}, {"search": "sort:created", "with_body": true}} {
		reads = append(reads, read{"github_list_issues", a}, read{"github_list_pull_requests", a})
	}
	return append(reads,
		read{"github_get_repo", nil}, read{"ci_get_status", args{"view": "runs"}},
		read{"github_search_issues", args{"query": "is:open", "with_body": true}}, read{"github_search_code", args{"query": insider}},
		read{"github_get_file", args{"path": "zoo.txt"}}, read{"github_get_file", args{"path": "n"}},
		read{"github_get_file", args{"path": "zoo.txt", "ref": fork.Head(forkBranch)}},
		read{"github_list_commits", nil}, read{"github_list_commits", args{"ref": fork.Head(forkBranch)}})
}

func TestDataIsCleanedWithheldAndLabelledAsTextIs(t *testing.T) {
	const scopes = 400 // each read is made in two new ones
	var principals []string
	for i := range scopes {
		principals = append(principals, fmt.Sprintf("p%d: {user: %d, role: reader}", i, 50000+i))
	}
	w := start(t, "principals: {"+strings.Join(principals, ", ")+"}")
	w.repo.SetBranch("release", "main")
	uid, walked, withheld, labelled := uint32(50000), map[string]bool{}, 0, 0
	for _, r := range hostileReads(w) {
		walked[r.tool] = true
		for _, filter := range []args{nil, {"trusted_only": true}, {"trusted_only": false}} {
			if filter != nil && !tools.Lookup(r.tool).Filtered {
				continue
			}
			a := with(r.args, filter)
			fail := func(why, in string) { t.Helper(); t.Errorf("%s %v: %s:\n%.1500s", r.tool, a, why, in) }
			w.UID, uid = uid, uid+1
			text, textLabels := w.call(r.tool, a).Allowed(), w.Labels()
			w.UID, uid = uid, uid+1
			page, dataLabels := w.data(r.tool, a), w.Labels()
			for _, unwanted := range []string{token, "\u200b", `\u200b`, "unseen", "<text-"} {
				if strings.Contains(page.json+page.text, unwanted) {
					fail("the data holds "+unwanted, page.json)
				}
			}
			for _, who := range []string{insider, outsider} {
				if strings.Contains(page.json, who) != strings.Contains(text.Text, who) || strings.Contains(page.text, who) {
					fail("only one form has "+who, page.json+text.Text)
				}
			}
			if dataLabels.IsUntrusted() != textLabels.IsUntrusted() || dataLabels.IsFullyUntrusted() != textLabels.IsFullyUntrusted() {
				fail(fmt.Sprint("the labels differ: ", dataLabels, textLabels), page.json)
			}
			if strings.Contains(page.json, outsider) && (!dataLabels.IsUntrusted() || page.Notice == "") {
				fail("an outsider's text set no label", page.json)
			} else if dataLabels.IsUntrusted() {
				labelled++
			}
			if marked := strings.Contains(page.kinds(), "!"); marked != strings.Contains(text.Text, "Withheld") {
				fail("only one form withholds", page.json+text.Text)
			} else if marked {
				withheld++
			}
			if strings.Contains(text.Text, "Redacted ") && len(page.Cleaned) == 0 {
				fail("only the text reports a redaction", page.json)
			}
		}
	}
	for _, tool := range tools.All() {
		if !tool.Local() && !tool.Writes() && !walked[tool.Name] {
			t.Errorf("%s is not among %v", tool.Name, slices.Collect(maps.Keys(walked)))
		}
	}
	if withheld < 20 || labelled < 20 {
		t.Errorf("only %d reads withheld anything, and %d set a label", withheld, labelled)
	}
}

func TestAWithheldItemKeepsOnlyItsKindAndNumber(t *testing.T) {
	w := start(t)
	w.seed()
	w.repo.Commit(branch, "Work", files{"a.txt": "a\n"})
	number := w.repo.AddPull(fakegithub.Pull{Author: "mallory", Head: branch, Title: outsider})
	page := w.data("github_list_pull_requests", args{"head": branch})
	equal(t, page.json, fmt.Sprintf(`{"items":[{"kind":"pull","withheld":true,"number":%d}]}`+"\n", number))
	issue := w.repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Ours"})
	w.repo.AddComment(issue, "mallory", outsider)
	w.repo.AddComment(issue, "maya", "Ours too")
	equal(t, w.data("github_get_issue", args{"number": issue}).kinds(), "issue comment! comment")
	equal(t, w.Labels().IsUntrusted(), false)
}

func TestTextThatIsReadAgainAsDataIsNotNew(t *testing.T) {
	w := start(t)
	w.seed()
	w.repo.Fork("mallory").Commit("theirs", "Subject\n\nMore than the text shows", files{"a.txt": "a\n"})
	pull := w.repo.AddPull(fakegithub.Pull{From: w.GitHub.Repo("mallory/web"), Head: "theirs", Title: "Take this", Body: "Please"})
	issue := w.repo.AddIssue(fakegithub.Issue{Author: "mallory", Title: hostile(outsider), Body: hostile(outsider), Labels: []string{"a", "b"}, Milestone: "Soon"})
	w.repo.AddComment(issue, "mallory", "And more")
	known := func() (n int) {
		if err := w.State.View(func(tx *store.Tx) { n = store.Shown.Count(tx, "") }); err != nil {
			t.Fatal(err)
		}
		return n
	}
	for _, r := range []read{
		{"github_get_issue", args{"number": issue}}, {"github_get_pull_request", args{"number": pull, "view": "details"}},
		{"github_get_pull_request", args{"number": pull, "view": "diff"}}, {"github_get_pull_request", args{"number": pull, "view": "commits"}},
	} {
		before := known()
		w.call(r.tool, r.args).Allowed()
		afterText := known()
		w.data(r.tool, r.args)
		equal(t, []any{r, afterText > before, known() > afterText}, []any{r, true, r.args["view"] == "commits"})
	}
}

func TestAListWithBodiesIsNotTitleOnly(t *testing.T) {
	for _, withBody := range []bool{false, true} {
		w := start(t)
		w.repo.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Help", Body: outsider})
		page := w.data("github_list_issues", args{"trusted_only": false, "with_body": withBody, "limit": 1})
		equal(t, strings.Contains(page.json, outsider), withBody)
		equal(t, w.Labels().Untrusted[0].TitleOnly, !withBody)
	}
}

func TestDataIsPagedBetweenItemsAndFlagsWhatItLacks(t *testing.T) {
	w := start(t)
	number, body := w.repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Long"}), strings.Repeat("word ", 12_000)
	for range 80 {
		w.repo.AddComment(number, "maya", body)
	}
	first := w.data("github_get_issue", args{"number": number})
	w.repo.AddComment(number, "maya", body)
	second := w.data("github_get_issue", args{"number": number, "cursor": first.cursor})
	equal(t, []any{first.cursor != "", second.cursor, len(first.Items) + len(second.Items)}, []any{true, "", 82})
	for _, item := range slices.Concat(first.Items[1:], second.Items) {
		equal(t, len(item.Comment.Body), len(body))
	}

	w.seed()
	pull := w.pull(files{".env": "A=1\n", "logo.png": "\x00\x01", "a.txt": token + "\n"})
	diff := w.data("github_get_pull_request", args{"number": pull, "view": "diff"})
	equal(t, []any{len(diff.Items), diff.Items[0].Diff.Partial, diff.Items[1].Diff.Partial, len(diff.Partial), diff.Cleaned}, []any{2, false, true, 2, []string{"Redacted 1 credential."}})
	equal(t, w.data("github_get_file", args{"path": "a.txt", "ref": branch}).Items[0].File.SHA, "")
	equal(t, len(w.data("github_get_file", args{"path": "README.md"}).Items[0].File.SHA), 40)
}

func TestRefusalsAndWritesStayText(t *testing.T) {
	w := start(t)
	for tool, a := range map[string]args{"github_get_issue": {"number": 999}, "github_get_file": {"path": ".env"}, "github_comment": {"number": 1, "body": "Hi", "dry_run": true}} {
		if r := w.Guard.Call(t.Context(), w.request(tool, a)); r.Data != nil || r.Text == "" || r.Decision == policy.Allow {
			t.Errorf("%s: %s %q %s", tool, r.Decision, r.Text, r.Data)
		}
	}
}
