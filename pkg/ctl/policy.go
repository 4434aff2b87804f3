package ctl

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

type policyView struct {
	OK         bool            `json:"ok"`
	PolicyFile string          `json:"policy_file"`
	PolicyHash string          `json:"policy_hash"`
	Mode       policy.Mode     `json:"mode"`
	SingleUser bool            `json:"single_user"`
	APIURL     string          `json:"api_url"`
	Principals []principalView `json:"principals"`
	// Roles are those that some principal has.
	Roles []roleView `json:"roles"`
	Repos reposView  `json:"repos"`
}

type principalView struct {
	Name string `json:"name"`
	// UID is null for a group, which has GID, and for remote jobs.
	UID        *uint32 `json:"uid"`
	GID        *uint32 `json:"gid"`
	Role       string  `json:"role"`
	Runs       bool    `json:"runs"`
	Workspaces bool    `json:"workspaces"`

	account string
}

type roleView struct {
	Name            string   `json:"name"`
	Tools           []string `json:"tools"`
	RequireApproval []string `json:"require_approval"`
	// Repos are lists that a repository must all match.
	Repos       [][]string `json:"repos"`
	TrustedOnly bool       `json:"trusted_only"`
}

type reposView struct {
	Allow    []string `json:"allow"`
	ReadOnly []string `json:"read_only"`
	Deny     []string `json:"deny"`
	Git      []string `json:"git"`
}

type reloadView struct {
	PolicyHash string `json:"policy_hash"`
	Changed    bool   `json:"changed"`
}

func (a *app) checkCommand() *cobra.Command {
	file := layout.Default().Policy
	cmd := a.command("check", "Check a policy file and summarise it, with no daemon", cobra.NoArgs, func(context.Context, []string) error {
		loaded, err := policy.Load(file, tools.Catalog())
		if err != nil {
			return a.checkFailed(err)
		}
		view := viewPolicy(file, loaded)
		return a.report(view, func(p *printer) { printPolicy(p, view) })
	})
	cmd.Flags().Var(nonEmpty{&file}, "policy", "the policy `FILE`")
	return cmd
}

func viewPolicy(file string, p *policy.Policy) policyView {
	view := policyView{
		OK: true, PolicyFile: file, PolicyHash: p.Hash, Mode: p.Mode, SingleUser: p.SingleUser, APIURL: p.GitHub.APIURL,
		Repos: reposView{p.Repos.Allow.Strings(), p.Repos.ReadOnly.Strings(), p.Repos.Deny.Strings(), p.Repos.Git.Strings()},
	}
	roles := map[string]policy.Role{}
	view.Principals = mapSlice(slices.Sorted(maps.Keys(p.Principals)), func(name string) principalView {
		principal := p.Principals[name]
		roles[principal.Role.Name] = principal.Role
		one := principalView{Name: name, Role: principal.Role.Name, Runs: principal.Runs, Workspaces: principal.Workspaces, account: principal.Account()}
		if principal.Group != 0 {
			one.GID = &principal.Group
		} else if principal.Actions == nil {
			one.UID = &principal.UID
		}
		return one
	})
	view.Roles = mapSlice(slices.Sorted(maps.Keys(roles)), func(name string) roleView {
		role := roles[name]
		return roleView{
			Name:            name,
			Tools:           append([]string{}, role.Tools...),
			RequireApproval: append([]string{}, role.RequireApproval...),
			Repos:           mapSlice(role.Repos, policy.RepoPatterns.Strings),
			TrustedOnly:     role.TrustedOnly,
		}
	})
	return view
}

func printPolicy(p *printer, v policyView) {
	p.line(span{green, v.PolicyFile + " is valid."})
	p.table("  ", field("Hash", v.PolicyHash), field("Mode", string(v.Mode)), field("GitHub", v.APIURL))
	if v.SingleUser {
		p.prose(yellow, singleUserWarning)
	}

	p.heading("Principals")
	p.table("  ", mapSlice(v.Principals, func(principal principalView) row {
		role := principal.Role
		if principal.Runs {
			role += ", only during a run"
		} else if principal.Workspaces {
			role += ", with a scope for each work tree"
		}
		return row{{plain, principal.Name}, {faint, principal.account}, {plain, role}}
	})...)

	p.heading("Roles in use")
	p.table("  ", mapSlice(v.Roles, func(role roleView) row {
		facts := []string{count(len(role.Tools), "tool")}
		if len(role.RequireApproval) > 0 {
			facts = append(facts, "approval for "+strings.Join(role.RequireApproval, ", "))
		}
		for _, repos := range role.Repos {
			facts = append(facts, "only in "+strings.Join(repos, ", "))
		}
		if role.TrustedOnly {
			facts = append(facts, "sees only trusted authors' text")
		}
		return row{{plain, role.Name}, {plain, strings.Join(facts, "; ")}}
	})...)

	p.heading("Repositories")
	rows := []row{
		field("allow", strings.Join(v.Repos.Allow, ", ")),
		field("read_only", strings.Join(v.Repos.ReadOnly, ", ")),
		field("deny", strings.Join(v.Repos.Deny, ", ")),
		field("git", strings.Join(v.Repos.Git, ", ")),
	}
	p.table("  ", slices.DeleteFunc(rows, func(r row) bool { return r[1].text == "" })...)
}

func (a *app) reloadCommand() *cobra.Command {
	return a.command("reload", "Have the daemon read its policy again; a bad file changes nothing", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			reply, err := admin.ReloadPolicy(ctx, &api.ReloadPolicyRequest{})
			if err != nil {
				return err
			}
			view := reloadView{reply.GetPolicyHash(), reply.GetChanged()}
			return a.report(view, func(p *printer) {
				if view.Changed {
					p.prose(green, "The new policy is in force.")
				} else {
					p.linef("The policy is unchanged.")
				}
				p.table("", field("Hash", view.PolicyHash))
			})
		}))
}
