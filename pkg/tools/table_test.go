package tools_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

func remote(tool *tools.Tool) bool { return !tool.Local() }

func TestEveryToolWorksWithOnlyItsDeclaredPermissions(t *testing.T) {
	eachSample(t, fakegithub.Options{App: true}, anyTool, func(s *stage, tool *tools.Tool, call sample) {
		if tool.Writes() && call.done() {
			s.t.Fatal("the sample has nothing to do")
		}
		s.approved(s.play(tool, call.args)).Allowed().Says(call.says).Omits("Partial")
		if tool.Writes() {
			equal(s.t, call.done(), true)
			s.play(tool, call.args)
			s.play(tool, call.args).Replayed() // which looks at GitHub with the same token
		}
		for _, request := range s.GitHub.Requests() {
			if request.Status == http.StatusForbidden {
				s.t.Errorf("%v was forbidden", request)
			}
		}
		if tool.Local() {
			return
		}
		want := []fakegithub.Permission{fakegithub.MetadataRead}
		for _, permission := range tool.Permissions {
			want = append(want, fakegithub.Permission(strings.Replace(string(permission), ":", "=", 1)))
		}
		slices.Sort(want)
		tokens := s.GitHub.Tokens()
		if tool.Name == tools.MergeTool { // it reads CI with a second token
			equal(s.t, fmt.Sprint(tokens[1].Repos, tokens[1].Permissions), "["+s.repo.Name()+"] [actions=read checks=read contents=read metadata=read statuses=read]")
			tokens = slices.Delete(tokens, 1, 2)
		}
		if call.args["resolve"] == true { // only the mutation has a token that may write contents
			equal(s.t, fmt.Sprint(tokens[1].Repos, tokens[1].Permissions), "["+s.repo.Name()+"] [contents=write metadata=read pull_requests=write]")
			tokens = slices.Delete(tokens, 1, 2)
		}
		if len(tokens) != 1 || !slices.Equal(tokens[0].Permissions, want) || !slices.Equal(tokens[0].Repos, []string{s.repo.Name()}) {
			s.t.Errorf("minted %v, want one token with %v", tokens, want)
		}
	})
}

func TestHintsAreTruthful(t *testing.T) {
	eachSample(t, fakegithub.Options{}, remote, func(s *stage, tool *tools.Tool, call sample) {
		s.approved(s.play(tool, call.args)).Allowed()
		if call.args["key"] != nil {
			s.play(tool, with(call.args, args{"body": "Reworded."})).Allowed()
		}
		equal(s.t, len(s.Sent()) > 0, tool.Writes())
		for _, request := range s.GitHub.Writes() {
			removes := strings.Contains(request.Body, `"force":true`) || strings.Contains(request.Body, `"afterOid":"`+strings.Repeat("0", 40))
			if (request.Method != http.MethodPost || removes) && !tool.Destructive {
				s.t.Errorf("the tool claims only to add, and sent %v", request)
			}
		}
		for _, permission := range tool.Permissions {
			if !tool.Writes() && !strings.HasSuffix(string(permission), ":read") {
				s.t.Errorf("a read asks for %s", permission)
			}
		}
	})
}

func TestADryRunOfAnyWriteSendsNothingAndCostsNothing(t *testing.T) {
	eachSample(t, fakegithub.Options{}, (*tools.Tool).Writes, func(s *stage, tool *tools.Tool, call sample) {
		s.Reload("mode: dry_run")
		forced := s.play(tool, call.args).Says("every write a preview")
		s.Reload("limits: {max_writes: 1}")
		asked := s.play(tool, with(call.args, args{"dry_run": true}))
		for _, preview := range []result{forced, asked} {
			equal(s.t, preview.Decision, policy.DryRun)
			equal(s.t, strings.HasPrefix(preview.Text, "DRY RUN"), true)
		}
		for _, field := range []string{"title", "body", "message"} {
			if text, given := call.args[field].(string); given {
				asked.Says(text)
			}
		}
		if call.args["files"] != nil {
			asked.Says("+a new zebra", "--- a/zoo.txt")
		}
		s.WantSent()

		live := s.play(tool, call.args)
		equal(s.t, strings.Contains(asked.Text, "would need approval"), live.Decision == policy.ApprovalRequired)
		s.approved(live).Allowed()
		equal(s.t, call.done(), true)
	})
}

func TestTheLogHoldsNoFreeText(t *testing.T) {
	eachSample(t, fakegithub.Options{}, remote, func(s *stage, tool *tools.Tool, call sample) {
		s.approved(s.play(tool, call.args)).Allowed()
		s.play(tool, call.args)
		s.play(tool, with(call.args, args{"dry_run": true}))
		s.play(tool, with(call.args, args{"note": freeText})).Denied(badInput)
		for field := range call.args {
			s.play(tool, with(call.args, args{field: args{"text": freeText}})).Denied(badInput)
		}
		s.GitHub.Inject(fakegithub.Fault{Path: "/*/*/*/*", Status: 422, Body: `{"message": "a zebra"}`, Times: fakegithub.Always})
		s.play(tool, call.args)
		s.Reload("repos: {allow: [acme/web]}")
		s.play(tool, call.args).Denied(policy.RuleRepoAllow)

		log, err := json.Marshal(s.Records())
		if err != nil || !strings.Contains(string(log), tool.Name) {
			s.t.Fatalf("the log lacks the calls: %v", err)
		}
		if at := strings.Index(string(log), freeText); at >= 0 {
			s.t.Errorf("the log holds text: %.400s", log[max(at-200, 0):])
		}
	})
}

func TestRepositoryAndRoleRulesHoldForEveryTool(t *testing.T) {
	eachSample(t, fakegithub.Options{}, remote, func(s *stage, tool *tools.Tool, call sample) {
		s.refusedAtOnce(badInput, tool.Name, with(call.args, args{"repo": "acme/web/../other"})).Says("repo: ")
		s.refusedAtOnce(badInput, tool.Name, with(call.args, args{"repo": nil})).Says("repo: is required")
		s.refusedAtOnce(policy.RuleRepoAllow, tool.Name, with(call.args, args{"repo": "other/web"})).Says("acme/*")
		s.Reload(`repos: {allow: ["acme/*"], deny: [acme/vault]}`)
		s.refusedAtOnce(policy.RuleRepoDeny, tool.Name, call.args)
		if !tool.Writes() {
			return
		}
		s.Reload(`repos: {allow: ["acme/*"], read_only: [acme/vault]}`)
		s.refusedAtOnce(policy.RuleRepoReadOnly, tool.Name, call.args)
		below := map[string]string{"contributor": "reader", "maintainer": "contributor"}[tool.Role]
		s.Reload("principals: {agent: {user: 41001, role: " + below + "}}")
		s.refusedAtOnce(policy.RuleToolAllow, tool.Name, call.args)
		equal(s.t, slices.Contains(s.Guard.Tools(policy.UserOf(s.UID)), tool), false)
	})
}

func TestNoPublishedTextMayHoldACredentialOrHideAnything(t *testing.T) {
	longToken := "ghs_" + "1234_" + random(200) + "." + random(201) + "-" + random(108)
	eachSample(t, fakegithub.Options{}, (*tools.Tool).Writes, func(s *stage, tool *tools.Tool, call sample) {
		s.Reload(`content: {extra_secret_patterns: ['ACME-\d{6}']}`, "limits: {max_text_chars: 700}", unlimited)
		s.read("README.md").Allowed() // the scope is now private
		encoded, _ := json.Marshal(call.args)
		for i := range strings.Count(string(encoded), freeText) {
			parts := strings.SplitN(string(encoded), freeText, i+2)
			before, after := strings.Join(parts[:i+1], freeText), parts[i+1]
			if strings.HasSuffix(before, `"old":"`) { // it is only looked for
				continue
			}
			bad := map[string]policy.Rule{
				token: policy.RuleSecrets, "ACME-123456": policy.RuleSecrets, "[REDACTED:github-pat]": policy.RulePlaceholder,
				`a\u202eb`: policy.RuleInvisible, `a\udb40\udc41`: policy.RuleInvisible,
			}
			if field := before[:strings.LastIndex(before, `":"`)]; strings.HasSuffix(field, "body") || strings.HasSuffix(field, "message") {
				bad[longToken], bad["![x](https://example.org/x.png)"], bad[strings.Repeat("x", 701)] = policy.RuleSecrets, policy.RuleForeignImage, policy.RuleMaxTextChars
			}
			for text, rule := range bad {
				var a args
				if err := json.Unmarshal([]byte(before+text+after), &a); err != nil {
					s.t.Fatal(err)
				}
				s.refusedAtOnce(rule, tool.Name, a).Omits(token, longToken)
			}
		}
	})
}
