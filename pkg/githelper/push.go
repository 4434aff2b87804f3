package githelper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/name"
)

func (h *helper) listForPush(ctx context.Context) error {
	if format, err := readGit(ctx, nil, "rev-parse", "--show-object-format"); err != nil {
		return err
	} else if format != "sha1" {
		return fmt.Errorf("this repository's object format is %s, and only sha1 can be pushed", format)
	}
	request := gitwire.ListRefs{Prefixes: []string{"refs/heads/", "refs/tags/"}}
	reply, err := h.ask(ctx, request.Encode(), true)
	if err != nil {
		return err
	}
	refs, err := gitwire.ReadRefs(reply)
	if err == nil {
		_, err = io.Copy(io.Discard, reply)
	}
	if err != nil {
		return cutOff(err)
	}
	h.listed = map[string]name.SHA{}
	for _, ref := range refs {
		h.listed[ref.Name] = ref.ID
		fmt.Fprintln(h.out, ref.ID, ref.Name)
	}
	return h.send("\n")
}

// servePush sends the batch that starts with line, and gives git the one answer for each of its refs.
func (h *helper) servePush(ctx context.Context, line string) error {
	updates, err := h.readUpdates(ctx, line)
	if err != nil {
		return err
	}
	result, err := h.push(ctx, &api.GitPushHeader{Target: h.target(api.FindWorkspace(ctx)), Updates: updates, DryRun: h.options.dryRun, Options: h.options.pushOptions})
	if err != nil {
		result = &api.CallResult{IsError: true, Text: "repoward: " + err.Error()}
	}
	decision, status, reason := result.GetDecision(), "ok", ""
	switch {
	case !result.GetIsError() && (decision == "allow" || decision == "replayed"):
		if !h.options.quiet {
			h.say(result.GetText())
		}
	// If the dry run was the policy's, "ok" would have git move its remote-tracking ref.
	case !result.GetIsError() && decision == "dry_run" && h.options.dryRun:
		h.say(result.GetText())
	default:
		status, reason = "error", " "+quoteForGit(h.summarize(cmp.Or(result.GetText(), "repowardd gave no reason")))
	}
	for _, update := range updates {
		fmt.Fprintf(h.out, "%s %s%s\n", status, update.GetRef(), reason)
	}
	return h.send("\n")
}

// quoteForGit keeps git from undoing the escapes in a line that starts with a quotation mark.
func quoteForGit(line string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(line) + `"`
}

// parseUpdate takes "push [+]SOURCE:REF". It leaves the source to be resolved.
func (h *helper) parseUpdate(line string) (source string, update *api.GitRefUpdate, err error) {
	spec, isPush := strings.CutPrefix(line, "push ")
	spec, force := strings.CutPrefix(spec, "+")
	colon := strings.LastIndexByte(spec, ':') // A source may have colons of its own.
	if !isPush || colon < 0 {
		return "", nil, fmt.Errorf("git's command %q is not supported in a push", line)
	}
	ref := spec[colon+1:]
	return spec[:colon], &api.GitRefUpdate{Ref: []byte(ref), Old: []byte(h.listed[ref].String()), Force: force, Lease: []byte(h.options.leases[ref])}, nil
}

// readUpdates reads a batch of updates, up to an empty line.
func (h *helper) readUpdates(ctx context.Context, line string) (updates []*api.GitRefUpdate, err error) {
	var sources []string
	var withSource []*api.GitRefUpdate
	for line != "" {
		source, update, err := h.parseUpdate(line)
		if err != nil {
			return nil, err
		}
		if updates = append(updates, update); source != "" {
			sources, withSource = append(sources, source), append(withSource, update)
		}
		if line, err = h.readLine(); err != nil {
			return nil, err
		}
	}
	ids, err := readGit(ctx, sources, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	for i, update := range withSource {
		var id string
		id, ids, _ = strings.Cut(ids, "\n")
		if _, err := name.ParseSHA(id); err != nil {
			return nil, fmt.Errorf("%q names no object here", sources[i])
		}
		update.New = []byte(id)
	}
	return updates, nil
}

// push sends the header, and the pack if the daemon asks for it.
func (h *helper) push(ctx context.Context, header *api.GitPushHeader) (*api.CallResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := h.daemon.GitPush(ctx)
	if err != nil {
		return nil, cutOff(err)
	}
	// When Send returns io.EOF, Recv has the reason.
	if err := stream.Send(&api.GitPushRequest{Header: header}); err != nil && !errors.Is(err, io.EOF) {
		return nil, cutOff(err)
	}
	answer, err := stream.Recv()
	if answer.GetSendPack() {
		packed := make(chan error, 1)
		go func() {
			err := h.sendPack(ctx, stream, header.GetUpdates())
			if ctx.Err() != nil {
				err = nil // It was stopped because the stream had ended.
			} else if err != nil {
				cancel() // Closing the stream would tell the daemon that the pack is whole.
			}
			packed <- err
		}()
		answer, err = stream.Recv() // At a limit, this comes before the pack's end.
		cancel()
		if packErr := <-packed; packErr != nil && err != nil {
			return nil, packErr
		}
	}
	if answer.GetResult() == nil {
		return nil, fmt.Errorf("%w. The push may have landed. Repeating it is safe", cutOff(cmp.Or(err, io.EOF)))
	}
	return answer.GetResult(), nil
}
