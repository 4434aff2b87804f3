package github

import (
	"context"
	"encoding/base64"

	"github.com/repoward/repoward/pkg/state"
)

// ProbeSigned is the probe of a PushCommit that GitHub makes and signs in one step, so that its id is not known beforehand.
const ProbeSigned state.ProbeKind = "signed_commit"

func init() { finders[ProbeSigned] = finder{findSigned, isStillHead} }

// MaxSignedBytes keeps the request well within what GitHub takes. A rename sends its file's content again.
const MaxSignedBytes = 10 << 20

// canBeSigned reports whether createCommitOnBranch, which has no modes and no ids, can express the commit.
func (op PushCommit) canBeSigned(sources []Entry) bool {
	size := 0
	for i, file := range op.Files {
		switch source := sources[i]; {
		case file.Executable || source.Mode != ModeFile && source.Mode != "":
			return false
		case file.Content != nil:
			size += len(*file.Content)
		case !file.Delete:
			size += source.Size
		}
	}
	return size <= MaxSignedBytes
}

func (op PushCommit) stageSigned(ctx context.Context, r *Repo, sources []Entry) (staged, error) {
	var files fileChanges
	changes := treeChanges{}
	for i, file := range op.Files {
		if file.Delete || file.Source() != file.Path {
			files.Deletions = append(files.Deletions, fileDeletion{file.Source().String()})
			changes[file.Source().String()] = pathVersion{}
		}
		if file.Delete {
			continue
		}
		content := file.Content
		if content == nil {
			kept, err := r.cachedBlob(ctx, sources[i].SHA)
			if err != nil {
				return staged{}, err
			}
			content = &kept
		}
		files.Additions = append(files.Additions, fileAddition{file.Path.String(), base64.StdEncoding.EncodeToString([]byte(*content))})
		if blob := BlobOf(*content, op.Parent.SHA); blob != sources[i].SHA || file.Source() != file.Path {
			changes[file.Path.String()] = pathVersion{ModeFile, blob}
		}
	}
	probe := state.Probe{Kind: ProbeSigned, Branch: op.Branch, From: op.from(), Parent: op.Parent.SHA, Digest: TextDigest(op.Message), Changes: changes.digest()}
	return staged{probe, func(ctx context.Context) (state.Landed, error) { return op.sendSigned(ctx, r, probe, files) }}, nil
}

func (op PushCommit) sendSigned(ctx context.Context, r *Repo, p state.Probe, files fileChanges) (state.Landed, error) {
	isBehind := !op.NewBranch && p.From != p.Parent
	if isBehind {
		if err := moveBranch(ctx, r, "the commit", op.Branch, p.From, p.Parent); err != nil {
			return state.Landed{}, err
		}
	}
	sha, created, err := op.createCommit(ctx, r, files)
	if err == nil {
		return state.Landed{SHA: sha}, nil
	}
	failed := state.Landed{OnlyBranch: created || isBehind}
	if info, err := r.Info(ctx); err == nil && failed.OnlyBranch {
		r.client.Remember(r.name, state.Probe{Kind: ProbeBranch, RepoID: info.ID, Branch: op.Branch, From: p.From}, state.Landed{SHA: p.Parent}, 0)
	}
	if !answered(err, Rejected, Conflict, NotFound, OutcomeUnknown) {
		return failed, err
	}
	// GitHub documents no error for a head that has moved.
	head, headErr := r.Head(ctx, op.Branch)
	switch unknown := Is(err, OutcomeUnknown); {
	case answered(headErr, NotFound) && !unknown && !op.NewBranch:
		return state.Landed{}, branchGone(op.Branch)
	case headErr != nil || head.SHA == p.Parent || head.SHA == p.From:
		return failed, err
	case unknown:
		if ours, lookErr := r.signedCommitIn(ctx, head.SHA, p); lookErr != nil || !ours.IsZero() {
			return failed, err
		}
	}
	return state.Landed{}, MovedTo(op.Branch.String(), head.SHA)
}

func isStillHead(ctx context.Context, r *Repo, p state.Probe, landed state.Landed) (bool, error) {
	head, err := r.Head(ctx, p.Branch)
	return head.SHA == landed.SHA, err
}
