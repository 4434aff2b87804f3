package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/confine"
	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitpush"
	"github.com/repoward/repoward/pkg/lfs"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

var pushRules = map[gitpush.Kind]policy.Rule{
	gitpush.TooManyBytes: policy.RuleMaxPushBytes, gitpush.TooManyCommits: policy.RuleMaxPushCommits, gitpush.TooManyFiles: policy.RuleMaxPushFiles,
	gitpush.ExpandsHugely: policy.RuleGitExpansion, gitpush.Malformed: policy.RuleGitMalformed, gitpush.NotACommit: policy.RuleGitMalformed,
	gitpush.MissingObjects: policy.RuleGitMissingObjects, gitpush.StaleWorkflow: policy.RuleGitStaleWorkflow, gitpush.DiffTooLarge: policy.RuleTooLargeToHold,
}

// PushRefusal gives a rule to an error that the pusher caused, and returns any other as it is.
func PushRefusal(err error) error {
	if refusal, ok := errors.AsType[*gitpush.Refusal](err); ok {
		text := refusal.Error()
		return policy.Refuse(pushRules[refusal.Kind], "%s%s.", strings.ToUpper(text[:1]), text[1:])
	} else if errors.Is(err, confine.ErrLimit) {
		return policy.Refuse(policy.RuleGitExpansion, "Unpacking the push took too much memory or time. Leave out large files, or push less at a time.")
	}
	return err
}

// examinePush looks at every commit and every version of a file that a push would publish.
func (r *review) examinePush(ctx context.Context, f effect.Footprint) error {
	write, ok := r.writes[0].(github.PushPack)
	if !ok {
		return policy.Refuse(policy.RuleFactMissing, "repoward cannot read what a %T would push. This is a bug; tell an operator.", r.writes[0])
	}
	push := write.Push
	for _, changed := range f.Push.Paths { // which the log and refusals would repeat
		if secret := r.Code("", changed.Path).Secret; secret != "" {
			return policy.Refuse(policy.RuleSecrets, "Commit %.12s has a path that holds a credential (%s). Rewrite the branch without it.", changed.Commit, secret)
		}
	}
	// A file can only have moved from one that the same commit deletes. That one was there before, and so has been judged.
	deleted := map[name.SHA][]gitpush.Change{}
	for _, commit := range push.Commits {
		headers, _, _ := strings.Cut(string(commit.Raw), "\n\n")
		r.notePushed(r.Prose(fmt.Sprintf("The message of commit %.12s", commit.ID), commit.Message))
		r.notePushed(policy.Text{Field: fmt.Sprintf("A header of commit %.12s", commit.ID), Secret: r.Code("", headers).Secret})
		for _, change := range commit.Changes {
			if change.Deleted && len(change.Before) > 0 {
				deleted[commit.ID] = append(deleted[commit.ID], change)
			}
		}
	}
	if err := push.Contents(ctx, func(commit name.SHA, change gitpush.Change, now []byte, before [][]byte) error {
		from, gone := change.Path, deleted[commit]
		same := slices.IndexFunc(gone, func(old gitpush.Change) bool { return old.Before[0] == change.ID })
		isMove := same >= 0
		if isMove {
			from, before = gone[same].Path, [][]byte{now}
		}
		field := fmt.Sprintf("%.200q in commit %.12s", change.Path, commit)
		if !isMove && !slices.Contains(change.Before, change.ID) && len(now) < 1024 && lfs.IsPointer(string(now)) {
			return policy.Refuse(policy.RuleGitLFS, "%s is a new Git LFS pointer, and repoward cannot upload to LFS. Rewrite the branch without it; a person must add that file.", field)
		}
		found := r.newIn(field, from, change.Path, r.textsOf(before...), r.textsOf(now))
		if found != (policy.Text{Field: field}) && len(before) == 0 { // it may have been moved and edited
			if i := slices.IndexFunc(gone, func(old gitpush.Change) bool { return len(gone) == 1 || path.Base(old.Path) == path.Base(change.Path) }); i >= 0 {
				old, err := push.Read(ctx, gone[i].Before[0])
				if err != nil {
					return err
				}
				found = r.newIn(field, gone[i].Path, change.Path, r.textsOf(old...), r.textsOf(now))
				deleted[commit] = slices.Delete(gone, i, i+1)
			}
		}
		r.notePushed(found)
		return nil
	}); err != nil {
		return PushRefusal(err)
	}
	r.Pack = func(w io.Writer) error { _, err := io.Copy(w, push.Pack()); return err }
	r.complete = func(ctx context.Context) error { return PushRefusal(r.showPush(ctx, push)) }
	return r.examineDropped(ctx, push)
}

// notePushed keeps a finding, unless there are enough already to say what is wrong.
func (r *review) notePushed(found policy.Text) {
	const most = 20
	alike := func(t policy.Text) bool { t.Field, t.Chars = found.Field, found.Chars; return t == found }
	isClean := found == policy.Text{Field: found.Field, Chars: found.Chars}
	if isClean && found.Chars == 0 || !isClean && len(slices.DeleteFunc(slices.Clone(r.Change.Texts), func(t policy.Text) bool { return !alike(t) })) >= most {
		return
	}
	r.Change.Texts = append(r.Change.Texts, found)
}

// textsOf joins versions of a file.
func (r *review) textsOf(versions ...[]byte) string {
	texts := make([]string, len(versions))
	for i, version := range versions {
		texts[i], _ = r.DecodeUTF16(string(version))
	}
	return strings.Join(texts, "\n")
}

// newIn returns what a version of a file brings that the earlier ones lacked. A binary file is only scanned for credentials.
func (r *review) newIn(field, from, to, before, now string) policy.Text {
	found := policy.Text{Field: field}
	if has := r.Scanner.Find(now); len(has) > 0 {
		found.Secret, _ = credentials{text: now, found: has}.beyond(credentials{text: before, found: r.Scanner.Find(before)})
	}
	fromPath, _ := name.ParsePath(from) // the path rules deny one that does not parse
	toPath, _ := name.ParsePath(to)
	found.ForeignImage = r.addsForeignImage(fileDiff{from: fromPath, to: toPath, before: before, after: now})
	// A stray NUL does not make text binary.
	if utf8.ValidString(now) && strings.Count(now, "\x00") <= 1+len(now)/100 {
		found.Invisible = newInvisible(strings.ReplaceAll(before, "\x00", ""), strings.ReplaceAll(now, "\x00", ""))
		found.Placeholder = content.HasPlaceholder(now) && !content.HasPlaceholder(before)
	}
	return found
}

func (r *review) examineDropped(ctx context.Context, push *gitpush.Push) error {
	if push.DroppedCount == 0 {
		return nil
	}
	info, err := r.Repo.Info(ctx)
	if err != nil {
		return err
	}
	var dropped []name.SHA
	for _, commit := range push.Dropped {
		dropped = append(dropped, commit.ID)
	}
	own, err := r.Authored(info.ID, dropped)
	r.Change.Dropped = &policy.DroppedFacts{Others: push.DroppedCount - own}
	return err
}
