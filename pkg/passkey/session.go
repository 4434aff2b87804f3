package passkey

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const (
	sessionLife = 12 * time.Hour
	// maxSessions is for each approver, whose oldest gives way.
	maxSessions = 20
)

// Session lets an approver see held calls. It decides nothing.
type Session struct {
	Expires time.Time

	hash     string
	approver string
	key      state.PasskeyID
	ended    chan struct{}
}

// Ended is closed when the session is ended before it expires.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// Ticket is a new session, for its holder.
type Ticket struct {
	Token    string
	Approver string
	Expires  time.Time
}

type sessions struct {
	mu     sync.Mutex
	byHash map[string]*Session
}

func (s *sessions) start(key state.Passkey, now time.Time) Ticket {
	token := rand.Text()
	session := &Session{Expires: now.Add(sessionLife), hash: hashOf(token), approver: key.Approver, key: key.ID, ended: make(chan struct{})}
	own := slices.DeleteFunc(s.all(), func(other *Session) bool { return other.approver != key.Approver })
	if len(own) >= maxSessions {
		s.end(slices.MinFunc(own, func(a, b *Session) int { return a.Expires.Compare(b.Expires) }).hash)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byHash[session.hash] = session
	return Ticket{token, key.Approver, session.Expires}
}

func (s *sessions) all() []*Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byHash))
}

func (s *sessions) get(hash string) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byHash[hash]
}

func (s *sessions) end(hash string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.byHash[hash]; session != nil {
		close(session.ended)
		delete(s.byHash, hash)
	}
}

// Session returns the session that a token stands for, and its approver as the policy has them now.
func (s *Service) Session(token string) (*Session, policy.Approver, error) {
	if s.guard.Policy().Gateway.URL == "" {
		return nil, policy.Approver{}, ErrOff
	}
	session := s.sessions.get(hashOf(token))
	if session == nil {
		return nil, policy.Approver{}, errSignedOut
	}
	approver, err := s.recheck(session)
	return session, approver, err
}

var errSignedOut = refuse(SignedOut, "you are signed out")

// recheck ends a session whose time is up, or whose key no longer works.
func (s *Service) recheck(session *Session) (policy.Approver, error) {
	p := s.guard.Policy()
	key, found, err := s.guard.Passkey(session.key)
	if err != nil {
		return policy.Approver{}, err
	}
	if !found || WhyUnusable(p, key) != "" || !s.now().Before(session.Expires) {
		s.sessions.end(session.hash)
		return policy.Approver{}, errSignedOut
	}
	return p.Approvers[session.approver], nil
}

// EndLapsedSessions ends those that the policy or a revocation has ruled out, so that none can come back.
func (s *Service) EndLapsedSessions() {
	for _, session := range s.sessions.all() {
		_, _ = s.recheck(session) // each use checks again
	}
}

// SignOut ends a session, if there is one.
func (s *Service) SignOut(token string) { s.sessions.end(hashOf(token)) }
