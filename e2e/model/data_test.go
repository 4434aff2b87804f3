package model_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/result"
)

// A read may be asked for as data, which is then held to every check on a result's text.

// dataArguments has, by tool, values for the arguments that MCP does not list.
var dataArguments = map[string]map[string][]any{
	"github_get_repo":      {"view": {"summary", "details", "labels", "branches"}},
	"github_list_issues":   {"author": {"maya", "@me"}, "search": {"note"}, "with_body": {true}},
	"github_search_issues": {"with_body": {true}},
	"github_list_pull_requests": {
		"state": {"all", "all", "merged"}, "head": {"agent/work", "feature"}, "base": {"main", "release/1"}, "author": {"maya", "@me"},
		"search": {"note"}, "with_body": {true}, "with_details": {true},
	},
	"github_get_issue":        {"view": {"summary", "details"}},
	"github_get_pull_request": {"view": {"details", "files", "comments", "reviews", "commits"}},
	"ci_get_status":           {"view": {"checks", "runs", "run"}},
	"ci_get_job_logs":         {"whole": {true}},
}

// drawData turns a read into one for data.
func drawData(d dice, c call) call {
	c.asData = true
	pools := dataArguments[c.name]
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		if d.chance(either(name == "view" || name == "with_body" || name == "whole", 60, 20)) {
			c = c.with(name, pick(d, pools[name]...))
		}
	}
	if c.name != "ci_get_status" {
		return c
	}
	if c.args["view"] == "run" {
		c = c.with("run_id", pickRecent(d, c.repo.runs))
		delete(c.args, "ref")
	} else if c.args["view"] == "runs" && d.chance(50) {
		delete(c.args, "ref")
	}
	return c
}

// checkData checks the form of a result's data, and moves it into the text.
func (w *world) checkData(c call, answer *api.CallResult) {
	data := answer.GetData()
	w.expect(len(data) > 0 == (c.asData && answer.GetDecision() == "allow"), "exactly a read for data that succeeds has data", "%v", answer)
	if len(data) == 0 {
		return
	}
	var page result.Page
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	w.must(decoder.Decode(&page))
	for _, item := range page.Items {
		w.expect(!item.Withheld || item == result.Item{Kind: item.Kind, Withheld: true, Number: item.Number}, "a withheld item has only its kind and number", "%s", data)
		w.note(withheldFromData, item.Withheld)
	}
	w.note(dataOf(c.name), len(page.Items) > 0)
	w.note(shownAsData, !c.scope.untrusted && slices.ContainsFunc(markersIn(string(data)), func(word string) bool {
		return !c.scope.knows[word] && w.markers[word].origin == byOutsider
	}))
	answer.Text += "\n" + string(data)
}

// dataOf names the event in which a tool returns items.
func dataOf(tool string) string { return "data from " + tool }
