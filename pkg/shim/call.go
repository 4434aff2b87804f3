package shim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
)

// MetaKey is where a result's _meta holds its Meta.
const MetaKey = "repoward"

// maxToolNameBytes is longer than any real name, so a name that is cut stays unknown.
const maxToolNameBytes = 256

// Meta is a result in the form that programs read.
type Meta struct {
	Decision string `json:"decision"`
	Rule     string `json:"rule"`
	// AuditSeq is zero when there is no record to point to.
	AuditSeq   uint64 `json:"audit_seq"`
	ApprovalID string `json:"approval_id,omitempty"`
	Cursor     string `json:"cursor,omitempty"`
	Number     int64  `json:"number,omitempty"`
	SHA        string `json:"sha,omitempty"`
	URL        string `json:"url,omitempty"`
}

func (r *relay) callTool(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	tool, _ := ctx.Value(toolNameKey{}).(string)
	call := &api.CallToolRequest{
		Tool:      []byte(tool[:min(len(tool), maxToolNameBytes)]),
		Arguments: req.Params.Arguments,
		AgentId:   []byte(r.AgentID),
		RunToken:  []byte(r.RunToken),
		Workspace: r.Workspace,
	}
	if size := len(call.Arguments); size > api.MaxArgumentBytes {
		call.Arguments, call.OversizedBytes = nil, int64(size)
	}
	result := r.send(ctx, call)
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: result.GetText()}},
		IsError: result.GetIsError(),
		Meta: mcp.Meta{MetaKey: Meta{
			Decision:   result.GetDecision(),
			Rule:       result.GetRule(),
			AuditSeq:   result.GetAuditSeq(),
			ApprovalID: result.GetApprovalId(),
			Cursor:     result.GetCursor(),
			Number:     result.GetNumber(),
			SHA:        result.GetSha(),
			URL:        result.GetUrl(),
		}},
	}, nil
}

// send never repeats a call: only the daemon knows whether that is needed.
func (r *relay) send(ctx context.Context, call *api.CallToolRequest) *api.CallResult {
	deadline := time.Now().Add(r.timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := r.connect(ctx); err != nil {
		return unavailable("%v\nNothing was sent to GitHub. Tell the user, and repeat the call once that is done.", err)
	}
	reply, err := r.daemon.CallTool(ctx, call)
	var cause string
	switch failure := status.Convert(err); {
	case reply.GetResult() != nil:
		return reply.GetResult()
	case err == nil:
		cause = "repowardd's answer was empty"
	case failure.Code() == codes.Unauthenticated: // the gateway relays nothing without a run
		const rule = "run.required"
		return &api.CallResult{Text: "DENIED " + rule + ": " + failure.Message() + ". Stop, and tell the user.", IsError: true, Decision: "deny", Rule: rule}
	case failure.Code() == codes.Unimplemented:
		return unavailable("%v\nNothing was sent to GitHub. Tell the user.", r.explain(err))
	case !time.Now().Before(deadline):
		cause = fmt.Sprintf("repowardd did not answer within %v", r.timeout)
	default:
		cause = fmt.Sprintf("the call to repowardd was cut off (%s)", failure.Message())
	}
	return unavailable("%s.\nIf this was a write, it may have been sent to GitHub. "+
		"Repeating the identical call is safe: repoward does not send the same write twice.", cause)
}

// connect waits for the connection, or says what is wrong and how to mend it.
func (r *relay) connect(ctx context.Context) error {
	err := r.endpoint().Await(ctx, r.conn)
	if err == nil || r.URL != "" {
		return err
	}
	remedy := "Check repowardd's log and the shim's --socket."
	switch {
	case errors.Is(err, api.ErrNoSocket):
		remedy = "Start repowardd, or give the shim's --socket the path of its agent socket."
	case errors.Is(err, api.ErrNotListening):
		remedy = "Start repowardd."
	case errors.Is(err, api.ErrPermission):
		remedy = "Let this OS user open the socket and the folders above it."
	}
	return fmt.Errorf("cannot reach repowardd at %s: %w. %s", r.Socket, err, remedy)
}

// explain words the failure of a request that reached the socket.
func (r *relay) explain(err error) error {
	if status.Code(err) == codes.Unimplemented && r.URL != "" {
		return fmt.Errorf("%s is not repoward's gateway; correct %s", r.URL, api.URLVariable)
	} else if status.Code(err) == codes.Unimplemented {
		return fmt.Errorf("%s is not repowardd's agent socket; correct the shim's --socket", r.Socket)
	}
	return fmt.Errorf("the request to repowardd failed: %s", status.Convert(err).Message())
}

func unavailable(format string, args ...any) *api.CallResult {
	const rule = "daemon.unavailable"
	return &api.CallResult{Text: "ERROR " + rule + ": " + fmt.Sprintf(format, args...), IsError: true, Decision: "error", Rule: rule}
}
