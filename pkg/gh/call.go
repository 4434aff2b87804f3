package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
)

// callTimeout is longer than the daemon lets any tool call take.
const callTimeout = 5 * time.Minute

// The decisions that commands tell apart.
const (
	decisionHeld   = "approval_required"
	decisionDryRun = "dry_run"
)

// inGhTerms rewords the daemon's advice, which names tools and their arguments.
var inGhTerms = strings.NewReplacer(
	"call wait_for_approval or repeat the identical call", "run the same command again",
	"pass trusted_only: false", "add --outsiders",
	"with trusted_only: false", "with --outsiders",
	"; trusted_only withholds such text", "",
	"github_get_repo lists the labels", "`gh label list` lists the labels",
	"when ci_get_status shows", "when `gh run view` shows",
	"Commit to the branch, or comment there.", "Change it with `gh pr edit`.",
	"Ask a person to mark it ready.", "Use `gh pr ready` first.",
	"Ask a person to close it.", "Use `gh pr close`.",
	"Comment without edit_last.", "Leave out --edit-last, or add --create-if-none.",
	"Add state: open to reopen it.", "Use `gh pr reopen` first.",
	"read them with github_get_file at the head", "read them after `gh pr checkout`",
)

// refusal is a call that was denied, failed or is held.
type refusal struct{ *api.CallResult }

func (r refusal) Error() string { return inGhTerms.Replace(r.GetText()) }

func isHeld(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.GetDecision() == decisionHeld
}

// refusedWith tells apart causes that share a rule.
func refusedWith(err error, words string) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && strings.Contains(r.GetText(), words)
}

// call is the only way in which a command reaches GitHub, apart from git. It never repeats a call.
func (s *session) call(tool string, args object) (*api.CallResult, error) {
	for key, value := range args {
		if text, ok := value.(string); ok && !utf8.ValidString(text) { // JSON would change it
			return nil, fmt.Errorf("%s: is not UTF-8 text", key)
		}
	}
	arguments, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	daemon, err := s.daemon()
	if err != nil {
		return nil, err
	}
	request := &api.CallToolRequest{
		Tool: []byte(tool), Arguments: arguments, AsData: true,
		AgentId: []byte(s.AgentID), RunToken: []byte(api.RunToken()), Workspace: s.workspace(),
	}
	if len(arguments) > api.MaxArgumentBytes {
		request.Arguments, request.OversizedBytes = nil, int64(len(arguments))
	}
	ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	reply, err := daemon.CallTool(ctx, request)
	switch result := reply.GetResult(); {
	case result == nil:
		return nil, fmt.Errorf("ERROR daemon.unavailable: the call to repowardd was cut off (%s).\n"+
			"A write may have reached GitHub. Running the same command again is safe: repoward does not send a write twice",
			cmp.Or(status.Convert(err).Message(), "its answer was empty"))
	case result.GetIsError():
		return result, refusal{result}
	default:
		return result, nil
	}
}

// in adds the repository to a call's arguments.
func (r repository) in(args object) object {
	all := object{"repo": r.String()}
	for key, value := range args {
		if list, isList := value.([]string); !isList || len(list) > 0 {
			all[key] = value
		}
	}
	return all
}

// write makes a call that changes something, and passes on what the daemon says of it.
func (s *session) write(repo repository, tool string, args object) (*api.CallResult, error) {
	result, err := s.call(tool, repo.in(args))
	if err != nil {
		return result, err
	}
	// The link goes to stdout, if anywhere.
	s.say(inGhTerms.Replace(strings.Replace(result.GetText(), "\nurl: "+result.GetUrl(), "", 1)))
	return result, nil
}

// writeAndLink is write for a command that prints a link, as gh's do.
func (s *session) writeAndLink(repo repository, tool string, args object) (*api.CallResult, error) {
	result, err := s.write(repo, tool, args)
	if err == nil && result.GetUrl() != "" {
		s.out.line(result.GetUrl())
	}
	return result, err
}

// step is one write of several.
type step struct {
	tool string
	args object
}

// writeAll goes on after a step that is held, so that the approver has them all at once. It stops at one that fails.
func (s *session) writeAll(repo repository, steps ...step) (held error) {
	for i, next := range steps {
		switch _, err := s.write(repo, next.tool, next.args); {
		case isHeld(err):
			s.say(err.Error())
			held = exitPending
		case err != nil && i < len(steps)-1:
			return fmt.Errorf("%w\nThe rest of the command was not carried out", err)
		case err != nil:
			return err
		}
	}
	return held
}
