package daemon

import (
	"errors"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/net/http2"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
)

// The limits that hold before a request reaches the guard. gRPC's own are per
// connection, and any local user can open many.

// usage is a number of requests, and their size.
type usage struct{ requests, bytes int }

func (u *usage) add(requests, bytes int) { u.requests, u.bytes = u.requests+requests, u.bytes+bytes }

func (u usage) within(limit usage) bool {
	return u.requests <= limit.requests && u.bytes <= limit.bytes
}

// limits are what an OS user may have at once.
type limits struct {
	connections int
	usage
	// framesPerSecond bounds the processor time that it can cost without making calls. A call takes about four.
	framesPerSecond int
}

var (
	principalLimits = limits{1024, usage{2048, 64 << 20}, 50_000}
	// strangersLimits are for all other users together. They are enough to tell each why it is refused.
	strangersLimits = limits{128, usage{256, 16 << 20}, 5_000}
	// relayedLimits are for each of the gateway's connections. It opens one for each remote run.
	relayedLimits = limits{1, usage{512, 32 << 20}, 10_000}
	// little is a watch and one call. Such a connection is spared, so that a user's quiet shims outlive its flood.
	little = usage{2, 32 << 10}

	transportLimits = []grpc.ServerOption{
		grpc.ConnectionTimeout(5 * time.Second),
		grpc.MaxHeaderListSize(16 << 10),
		grpc.MaxConcurrentStreams(512), // a shim with more calls queues them itself
		grpc.StaticStreamWindowSize(64 << 10),
		grpc.StaticConnWindowSize(1 << 20),
		grpc.ReadBufferSize(4 << 10),
		grpc.ChainUnaryInterceptor(admitCall),
		grpc.ChainStreamInterceptor(admitStream),
	}

	errOverLimit = errors.New("this OS user has too many unfinished requests")
)

// gRPC's own pool gives each message over 32 KiB a whole MiB, which no count of bytes would see.
func init() { experimental.SetDefaultBufferPool(mem.NopBufferPool{}) }

// loads tracks the users of one socket.
type loads struct {
	listed, relays func(policy.User) bool

	mu         sync.Mutex
	principals map[uint32]*userLoad
	strangers  *userLoad
	conns      map[*connLoad]struct{}
}

type userLoad struct {
	limits      limits
	connections int
	// open are the requests whose stream has not ended, and served those that a
	// handler is working on. A client can end a stream, but not its handler.
	open, served usage
	// listings paces tool lists, which no rate limit of the policy covers.
	listings *rate.Limiter
	frames   *rate.Limiter
}

func newUserLoad(limits limits) *userLoad {
	const listingsPerSecond = 500
	return &userLoad{
		limits: limits, listings: rate.NewLimiter(listingsPerSecond, listingsPerSecond),
		frames: rate.NewLimiter(rate.Limit(limits.framesPerSecond), limits.framesPerSecond),
	}
}

// connLoad is one connection's part of its user's load.
type connLoad struct {
	*loads
	user   *userLoad
	hangUp func()

	open usage
	// streams has the bytes of each open request.
	streams    map[uint32]int
	lastStream uint32
	serving    int
	// Once the daemon is stopping, parting is set and stopping closed.
	parting  *time.Timer
	stopping chan struct{}
}

// connect returns nil if the user has too many connections.
func (l *loads) connect(who policy.User, hangUp func()) *connLoad {
	uid, listed, relays := who.UID, l.listed(who), l.relays(who)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		l.conns, l.principals, l.strangers = map[*connLoad]struct{}{}, map[uint32]*userLoad{}, newUserLoad(strangersLimits)
	}
	user := l.strangers
	if relays {
		user = newUserLoad(relayedLimits)
	} else if listed {
		if l.principals[uid] == nil {
			l.principals[uid] = newUserLoad(principalLimits)
		}
		user = l.principals[uid]
	}
	if user.connections >= user.limits.connections {
		return nil
	}
	c := &connLoad{loads: l, user: user, hangUp: hangUp, streams: map[uint32]int{}, stopping: make(chan struct{})}
	user.connections++
	l.conns[c] = struct{}{}
	return c
}

func (c *connLoad) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(-c.open.requests, -c.open.bytes)
	c.streams = nil
	c.user.connections--
	delete(c.conns, c)
}

// add needs c.mu held.
func (c *connLoad) add(requests, bytes int) {
	c.open.add(requests, bytes)
	c.user.open.add(requests, bytes)
}

// endStream needs c.mu held.
func (c *connLoad) endStream(id uint32) {
	if bytes, open := c.streams[id]; open {
		c.add(-1, -bytes)
		delete(c.streams, id)
	}
}

// received counts a frame from the client, and reports whether the connection may go on.
func (c *connLoad) received(frame http2.FrameHeader) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streams == nil {
		return false
	}
	if frame.Type == http2.FrameHeaders && frame.StreamID > c.lastStream {
		c.lastStream, c.streams[frame.StreamID] = frame.StreamID, 0
		c.add(1, 0)
	}
	bytes := int(frame.Length)
	switch _, open := c.streams[frame.StreamID]; {
	case frame.Type == http2.FrameRSTStream:
		c.endStream(frame.StreamID)
	case frame.Type == http2.FrameSettings: // gRPC queues them, and a real client sends one
		c.add(0, bytes)
	case open:
		c.streams[frame.StreamID] += bytes
		c.add(0, bytes)
	}
	return c.user.open.within(c.user.limits.usage) || c.open.within(little)
}

// consumed stops counting bytes of a pack that have left memory. A handler does not
// know its stream's id, but only the sum matters.
func (c *connLoad) consumed(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, held := range c.streams {
		n := min(bytes, held)
		c.streams[id], bytes = held-n, bytes-n
		c.add(0, -n)
	}
}

// sent counts a frame to the client. A stream's trailers follow the last byte of its reply.
func (c *connLoad) sent(frame http2.FrameHeader) {
	if frame.Type == http2.FrameRSTStream || frame.Type == http2.FrameHeaders && frame.Flags.Has(http2.FlagHeadersEndStream) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.endStream(frame.StreamID)
	}
}
