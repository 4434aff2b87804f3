// Package notify announces held calls, and how they ended, to a Slack-compatible webhook.
// It never delays a call, and sends nothing that an agent or an outsider wrote.
package notify

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repoward/repoward/pkg/state"
)

const (
	maxQueued   = 256
	maxAttempts = 6
	maxPause    = time.Minute
	// closeGrace lets a restart send what was held just before it.
	closeGrace = 2 * time.Second
)

// Outcome is what became of one message.
type Outcome string

// The outcomes.
const (
	Sent   Outcome = "sent"
	Failed Outcome = "failed"
	// Dropped means that the queue was full.
	Dropped Outcome = "dropped"
)

// Options configures a Notifier.
type Options struct {
	// Host tells the approver where the call waits.
	Host string
	Log  *slog.Logger
	// Count is told of each message's outcome.
	Count func(Outcome)
	// Backoff is the first pause, which then doubles; zero means two seconds.
	Backoff time.Duration
	// Quiet is how long a message about a stack waits for more of it; zero means two seconds.
	Quiet time.Duration
}

// Notifier sends messages one at a time, in order.
type Notifier struct {
	Options
	webhook atomic.Pointer[Webhook]
	queue   chan notice
	abandon context.CancelFunc
	done    chan struct{}

	mu        sync.Mutex
	gathering map[topic]*gathered
}

type notice struct {
	id   state.ApprovalID
	body []byte
}

// Start returns a Notifier that has no webhook yet.
func Start(opts Options) *Notifier {
	ctx, abandon := context.WithCancel(context.Background())
	n := &Notifier{Options: opts, queue: make(chan notice, maxQueued), abandon: abandon, done: make(chan struct{})}
	n.Backoff, n.Quiet, n.gathering = cmp.Or(n.Backoff, 2*time.Second), cmp.Or(n.Quiet, 2*time.Second), map[topic]*gathered{}
	go func() {
		defer close(n.done)
		for next := range n.queue {
			n.deliver(ctx, next)
		}
	}()
	return n
}

// Use sends all further attempts to webhook, or with nil nowhere.
func (n *Notifier) Use(webhook *Webhook) { n.webhook.Store(webhook) }

func (n *Notifier) enqueue(stack []request) {
	id := stack[len(stack)-1].ID
	select {
	case n.queue <- notice{id, encodeMessage(n.Host, stack)}:
	default:
		n.giveUp(id, Dropped, "too many messages are waiting")
	}
}

// Close ends the Notifier. No call of Held or Ended may overlap or follow it.
func (n *Notifier) Close() {
	n.mu.Lock()
	for about := range n.gathering {
		n.release(about)
	}
	n.mu.Unlock()
	close(n.queue)
	defer n.abandon()
	defer time.AfterFunc(closeGrace, n.abandon).Stop()
	<-n.done
}

func (n *Notifier) deliver(ctx context.Context, next notice) {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		webhook := n.webhook.Load()
		if webhook == nil {
			return
		}
		failed := webhook.post(ctx, next.body)
		switch {
		case failed == nil:
			n.Count(Sent)
			return
		case failed.final || attempt == maxAttempts:
			n.giveUp(next.id, Failed, failed.cause)
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(n.Backoff<<(attempt-1), failed.retryAfter), maxPause)):
		}
	}
	n.giveUp(next.id, Failed, "the daemon is stopping")
}

func (n *Notifier) giveUp(id state.ApprovalID, outcome Outcome, cause string) {
	n.Log.Warn("cannot announce a held call", "approval", id, "cause", cause)
	n.Count(outcome)
}
