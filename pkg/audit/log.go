package audit

import (
	"fmt"
	"sync"
	"time"
)

// Log is an open audit log. Its methods are safe for concurrent use.
type Log struct {
	dir   string
	codec codec
	now   func() time.Time

	// turn is held, by sending to it, by the one caller that may use writer.
	// Unlike a mutex, it can be awaited together with a result.
	turn   chan struct{}
	writer *writer

	mu      sync.Mutex
	queue   []*pending
	head    Head
	id      string
	changed chan struct{} // closed and replaced when head moves or the log closes
	closed  bool
}

// pending is one Append. Its head and err are final once done is closed.
type pending struct {
	record Record
	head   Head
	err    error
	done   chan struct{}
}

// Append adds r to the log, filling in V, Seq, TS, KeyID, Prev and Hash, and
// returns once it is synced. After an error r is not in the chain, and later
// calls succeed as soon as the disk does.
func (l *Log) Append(r Record) (Head, error) {
	p := &pending{record: r, done: make(chan struct{})}
	l.mu.Lock()
	l.queue = append(l.queue, p)
	l.mu.Unlock()

	// Whoever gets the turn commits all that queued up during the last sync.
	select {
	case <-p.done:
	case l.turn <- struct{}{}:
		l.commitQueue()
		<-l.turn
	}
	if p.err != nil {
		return Head{}, p.err
	}
	return p.head, nil
}

func (l *Log) commitQueue() {
	l.mu.Lock()
	batch, closed := l.queue, l.closed
	l.queue = nil
	l.mu.Unlock()

	err := ErrClosed
	if !closed {
		err = l.commit(batch)
	}
	for _, p := range batch {
		if p.err == nil {
			p.err = err
		}
		close(p.done)
	}
}

// commit writes a batch with one sync. A record that cannot be encoded fails alone.
func (l *Log) commit(batch []*pending) error {
	durable := l.Head()
	head, id, now := durable, l.id, l.now().UTC()
	var lines []byte
	for _, p := range batch {
		p.record.TS = now
		var line []byte
		if line, p.head, p.err = l.codec.encode(p.record, head); p.err != nil {
			continue
		}
		lines, head = append(lines, line...), p.head
		if head.Seq == 1 {
			id = head.Hash
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if err := l.writer.write(durable.Seq+1, now, lines); err != nil {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head, l.id = head, id
	l.wakeFollowers()
	return nil
}

// wakeFollowers needs l.mu held.
func (l *Log) wakeFollowers() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// Head returns the last durable record, or zero if there is none.
func (l *Log) Head() Head {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head
}

// Close waits for the write in progress and releases the log. Later Appends
// fail with ErrClosed. Closing twice is harmless.
func (l *Log) Close() error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	l.wakeFollowers()
	return l.writer.close()
}
