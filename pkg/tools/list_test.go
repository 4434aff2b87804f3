package tools_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/repoward/repoward/pkg/daemon"
	"github.com/repoward/repoward/pkg/fakegithub/faketest"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/shim"
	"github.com/repoward/repoward/pkg/tools"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listTools returns what an MCP client gets from a daemon that grants every tool.
func listTools(t *testing.T) *mcp.ListToolsResult {
	t.Helper()
	home, err := os.MkdirTemp("", "tools") // t.TempDir can be too long for a socket
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	gh, paths := faketest.Start(t), layout.Below(home)
	must(t, os.WriteFile(paths.Policy, fmt.Appendf(nil, `{version: 1, single_user: true, principals: {me: {user: %d, role: maintainer}},
  repos: {allow: [acme/web]}, pull_requests: {allow_merge: true}, github: {api_url: %q}}`, os.Geteuid(), gh.URL()), 0o600))
	d, err := daemon.Start(daemon.Config{Paths: paths, Secrets: daemon.Secrets{Token: gh.Token()}})
	must(t, err)
	t.Cleanup(func() { must(t, d.Stop()) })

	near, far := mcp.NewInMemoryTransports()
	go shim.Serve(t.Context(), shim.Options{Socket: paths.AgentSocket}, far) //nolint:errcheck // It ends with the test.
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	must(t, err)
	defer session.Close()
	list, err := session.ListTools(t.Context(), nil)
	must(t, err)
	return list
}

// schema has the keywords that every client takes. Decoding fails on any other, and on a list of types.
type schema struct {
	Type, Description string
	Enum, Required    []string
	Maximum           int
	Properties        map[string]schema
	Items             *schema
}

func parseSchema(t *testing.T, encoded []byte) (s schema) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&s))
	return s
}

func (s schema) check(t *testing.T, where string) {
	if !slices.Contains([]string{"object", "array", "string", "integer", "boolean"}, s.Type) ||
		(s.Type == "object") != (s.Properties != nil) || (s.Type == "array") != (s.Items != nil) || s.Enum != nil && s.Type != "string" {
		t.Errorf("%s is %+v", where, s)
	}
	for _, name := range s.Required {
		if _, listed := s.Properties[name]; !listed {
			t.Errorf("%s requires the unlisted %s", where, name)
		}
	}
	for name, property := range s.Properties {
		property.check(t, where+"."+name)
	}
	if s.Items != nil {
		s.Items.check(t, where+"[]")
	}
}

func TestTheListThatAClientReceives(t *testing.T) {
	list := listTools(t)
	encoded, err := json.Marshal(list)
	must(t, err)
	t.Logf("%d tools in %d bytes", len(list.Tools), len(encoded))
	if len(encoded) > 16_000 || len(list.Tools) != len(tools.All()) {
		t.Errorf("want all %d tools in at most 16,000 bytes", len(tools.All()))
	}
	for _, listed := range list.Tools {
		encoded, err := json.Marshal(listed.InputSchema)
		must(t, err)
		root := parseSchema(t, encoded)
		root.check(t, listed.Name)
		tool, hints := tools.Lookup(listed.Name), listed.Annotations
		if root.Type != "object" || listed.Description == "" || hints == nil || hints.DestructiveHint == nil || hints.OpenWorldHint == nil {
			t.Fatalf("%s is listed as %+v", listed.Name, listed)
		}
		equal(t, []bool{hints.ReadOnlyHint, *hints.DestructiveHint, *hints.OpenWorldHint}, []bool{!tool.Writes(), tool.Destructive, !tool.Local()})
	}
}

// argumentNames lists an object's properties, the required ones first and starred.
func (s schema) argumentNames() []string {
	var names []string
	for _, name := range s.Required {
		names = append(names, name+"*")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) {
			names = append(names, name)
		}
	}
	return names
}

// Policies and prompts depend on these names. They may be added to, but not changed.
func TestNamesAreStable(t *testing.T) {
	for line := range strings.Lines(`any describe_permissions
any wait_for_approval approval_id* seconds
reader github_get_repo repo* cursor
reader github_list_issues repo* state labels assignee limit cursor trusted_only
reader github_get_issue repo* number* cursor trusted_only
reader github_search_issues repo* query* limit cursor trusted_only
reader github_search_code repo* query* limit cursor
reader github_get_file repo* path* ref start_line end_line cursor
reader github_list_commits repo* ref path limit cursor
reader github_list_pull_requests repo* state limit cursor trusted_only
reader github_get_pull_request repo* number* view path cursor trusted_only
reader ci_get_status repo* ref* cursor trusted_only
reader ci_get_job_logs repo* job_id* search cursor
contributor github_create_branch repo* branch* base dry_run
contributor github_commit_files repo* branch* message* files* expected_head dry_run
contributor github_create_pull_request repo* head* title* base body draft dry_run
contributor github_propose_change repo* branch* title* files* base body message dry_run
contributor github_update_pull_request repo* number* title body ready reviewers state dry_run
contributor github_comment repo* number* body key reply_to resolve edit_last dry_run
contributor github_review_pull_request repo* number* head_sha* body* comments dry_run
contributor github_create_issue repo* title* body labels dry_run
contributor github_label_issue repo* number* add remove dry_run
contributor ci_rerun_failed_jobs repo* run_id* dry_run
maintainer github_close_issue repo* number* reason dry_run
maintainer github_delete_branch repo* branch* expected_sha* dry_run
maintainer github_merge_pull_request repo* number* head_sha* method dry_run`) {
		words := strings.Fields(line)
		tool := tools.Lookup(words[1])
		if tool == nil || tool.Role != words[0] {
			t.Fatalf("role %s has no %s", words[0], words[1])
		}
		names := parseSchema(t, tool.Schema()).argumentNames()
		for _, want := range words[2:] {
			if !slices.Contains(names, want) {
				t.Errorf("%s takes %v, and lacks %s", tool.Name, names, want)
			}
		}
	}
}
