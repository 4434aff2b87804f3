package relay

import (
	"context"
	"maps"
	"regexp"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// recheckAfter is how long a run that an operator has ended keeps its limits here. The daemon refuses it at once.
	recheckAfter = time.Minute
	forgetAfter  = time.Hour
)

var tokenSyntax = regexp.MustCompile(`^run_[a-z0-9]{1,64}\.[A-Z0-9]{1,64}$`)

// runs remembers the tokens that the daemon has accepted. Losing it costs only another check.
type runs struct {
	agentSocket string
	check       func(ctx context.Context, token string) error

	mu    sync.Mutex
	known map[string]*run
}

// find returns a token's run. It calls admit before it asks the daemon about a token that is new to it.
func (rs *runs) find(ctx context.Context, token string, admit func() error) (*run, error) {
	rs.mu.Lock()
	known := rs.known[token]
	fresh := known != nil && time.Since(known.checked) < recheckAfter
	rs.mu.Unlock()
	switch {
	case fresh:
		return known, nil
	case token == "":
		return nil, status.Error(codes.Unauthenticated, `no run token was given; start the agent with "repoward run", and pass REPOWARD_RUN_TOKEN on to it`)
	case !tokenSyntax.MatchString(token):
		return nil, status.Error(codes.Unauthenticated, "REPOWARD_RUN_TOKEN is not a run token")
	case known == nil:
		if err := admit(); err != nil {
			return nil, err
		}
	}
	if err := rs.check(ctx, token); err != nil {
		if status.Code(err) == codes.Unauthenticated {
			rs.forget(token)
		}
		return nil, err
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.known[token] == nil {
		maps.DeleteFunc(rs.known, func(_ string, old *run) bool { return time.Since(old.checked) > forgetAfter })
		rs.known[token] = newRun(rs.agentSocket, token, func() { rs.forget(token) })
	}
	rs.known[token].checked = time.Now()
	return rs.known[token], nil
}

func (rs *runs) forget(token string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if known := rs.known[token]; known != nil {
		known.transport.CloseIdleConnections()
		delete(rs.known, token)
	}
}
