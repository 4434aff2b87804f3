package inspect

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// examineAnswer gives an unattended allowance the facts about an answer's texts.
func (r *review) examineAnswer(ctx context.Context, repo int64) error {
	answer, run := r.Change.Effects.Answer, r.Run
	switch {
	case answer == nil || run == nil:
	case run.Trigger != nil && run.Trigger.RepoID == repo && run.Trigger.Number == answer.Number:
		answer.Triggers = r.TextTriggers(r.Repo.Name(), answer.Number, r.texts, r.Role.Unattended, run.Trigger.Author, nil)
	case r.Role.Unattended.Threads > 0:
		thread, err := r.Repo.Issue(ctx, answer.Number)
		if err != nil {
			return err
		}
		answer.Triggers = r.TextTriggers(r.Repo.Name(), answer.Number, r.texts, r.Role.Unattended, "", []string{thread.User.Person()})
	}
	return nil
}

// TextTriggers finds what texts on a thread could do beyond being read. Mentions of the people in except are left out.
func (in Inspector) TextTriggers(where name.Repo, thread int, texts []string, granted policy.Unattended, author string, except []string) *policy.TextTriggers {
	repo := where.String()
	page := &url.URL{Scheme: "https", Host: in.WebHost, Path: fmt.Sprintf("/%s/issues/%d", repo, thread)}
	triggers := &policy.TextTriggers{Matches: map[policy.Fingerprint]bool{}}
	var mentions, hosts []string
	for _, text := range texts {
		found := content.ReachOf(text)
		triggers.Command, triggers.Image = triggers.Command || found.Command, triggers.Image || found.Image
		mentions = append(mentions, found.Mentions...)
		for _, link := range found.Links {
			switch host, path, ok := content.LinkTarget(link, page); {
			case !ok:
				hosts = append(hosts, content.UnknownHost)
			case host != in.WebHost || !strings.HasPrefix(strings.ToLower(path)+"/", "/"+repo+"/"):
				hosts = append(hosts, host)
			}
		}
		if slices.ContainsFunc(found.Repos, func(other string) bool { return other != repo }) {
			hosts = append(hosts, in.WebHost)
		}
	}
	mentions = slices.DeleteFunc(mentions, func(login string) bool { return login != "" && slices.Contains(except, login) })
	for _, pattern := range granted.DenyPatterns {
		triggers.Matches[policy.FingerprintOf(pattern.String())] = slices.ContainsFunc(texts, pattern.MatchString)
	}
	triggers.Mentions, triggers.LinkHosts = fingerprints(mentions, []string{author}), fingerprints(hosts, granted.LinkHosts)
	return triggers
}

// fingerprints names only the words that the log or the policy has anyway. One
// fingerprint stands for all others, or it would confirm a guess at the text.
func fingerprints(words, known []string) []policy.Fingerprint {
	prints := make([]policy.Fingerprint, len(words))
	for i, word := range words {
		if prints[i] = policy.OtherWord; slices.Contains(known, word) {
			prints[i] = policy.FingerprintOf(word)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(prints)))
}
