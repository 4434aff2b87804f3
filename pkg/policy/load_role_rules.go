package policy

import (
	"cmp"
	"slices"
	"time"
)

// roleRules returns what a role, or the top level, makes of the rules that it inherits.
func (l *loader) roleRules(at keyPath, inherited RoleRules, paths pathsDoc, pulls pullRequestsDoc, limits limitsDoc) RoleRules {
	return RoleRules{
		Paths:        l.paths(at.key("paths"), inherited.Paths, paths),
		PullRequests: l.pullRequests(at.key("pull_requests"), inherited.PullRequests, pulls),
		Limits:       l.limits(at.key("limits"), inherited.Limits, limits),
	}
}

func (l *loader) paths(at keyPath, p Paths, d pathsDoc) Paths {
	p.denyRead = slices.Concat(p.denyRead, parseItems(l, at.key("deny_read"), d.DenyRead, parsePathPattern))
	p.denyWrite = slices.Concat(p.denyWrite, parseItems(l, at.key("deny_write"), d.DenyWrite, parsePathPattern))
	if d.AllowRead != nil {
		p.allowRead = parseItems(l, at.key("allow_read"), d.AllowRead, parsePathPattern)
	}
	if d.AllowWrite != nil {
		p.allowWrite = parseItems(l, at.key("allow_write"), d.AllowWrite, parsePathPattern)
	}
	return p
}

func (l *loader) pullRequests(at keyPath, p PullRequests, d pullRequestsDoc) PullRequests {
	p.ForceDraft, p.AllowMerge = *cmp.Or(d.ForceDraft, &p.ForceDraft), *cmp.Or(d.AllowMerge, &p.AllowMerge)
	if d.AllowedBases != nil {
		p.AllowedBases = parseItems(l, at.key("allowed_bases"), d.AllowedBases, func(s string) (BranchPattern, error) {
			return parseBranchPattern(s, false)
		})
	}
	return p
}

// largestBlob fits, as lines of base64, in the 64 MiB that one reply from GitHub may have.
const largestBlob = 48_000_000

func (l *loader) limits(at keyPath, limits Limits, d limitsDoc) Limits {
	set := func(limit *int, key string, given *int, least, most int) {
		if given != nil {
			*limit = l.between(at.key(key), *given, least, most)
		}
	}
	set(&limits.MaxWrites, "max_writes", d.MaxWrites, 0, 1_000_000)
	set(&limits.MaxFiles, "max_files", d.MaxFiles, 1, 1000)
	set(&limits.MaxCommitBytes, "max_commit_bytes", d.MaxCommitBytes, 1, 8_000_000)
	set(&limits.MaxTextChars, "max_text_chars", d.MaxTextChars, 1, 1_000_000)
	set(&limits.MaxFileBytes, "max_file_bytes", d.MaxFileBytes, 1, largestBlob)
	set(&limits.MaxResultBytes, "max_result_bytes", d.MaxResultBytes, 2000, 4_000_000)
	set(&limits.MaxLogBytes, "max_log_bytes", d.MaxLogBytes, 10_000, 1_000_000_000_000)
	set(&limits.MaxPushBytes, "max_push_bytes", d.MaxPushBytes, 1, 1_000_000_000)
	set(&limits.MaxPushCommits, "max_push_commits", d.MaxPushCommits, 1, 10_000)
	set(&limits.MaxPushFiles, "max_push_files", d.MaxPushFiles, 1, 100_000)
	set(&limits.MaxGitCacheBytes, "max_git_cache_bytes", d.MaxGitCacheBytes, 1, 1_000_000_000_000_000)
	if d.IdempotencyWindow != nil {
		limits.IdempotencyWindow = l.duration(at.key("idempotency_window"), *d.IdempotencyWindow, time.Second, 24*time.Hour)
	}
	if d.MaxGitCacheBytes != nil && at != "limits" {
		l.add(at.key("max_git_cache_bytes"), "all roles share one cache; set this in the top-level limits")
	}
	return limits
}
