package passkey

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/state"
)

const (
	challengeLife = 5 * time.Minute
	// A challenge is its expiry, a nonce, and a MAC of both with its purpose.
	expiryBytes, nonceBytes = 8, 16
	headBytes               = expiryBytes + nonceBytes
)

// purpose is all that a challenge is good for.
type purpose struct {
	Action     string
	Invitation state.InvitationHash
	// Session is the hash of a session's token.
	Session  string
	Decision Decision
}

// challenges stores nothing when it issues one, so strangers who ask for many cost no memory and displace nobody's.
// Its key is new at each start, which voids those whose use it has forgotten.
type challenges struct {
	key []byte
	// used has the expiry of each that an enrolled key has signed. Service.changing guards it.
	used map[string]time.Time
}

func (c *challenges) issue(p purpose, now time.Time) []byte {
	head := make([]byte, headBytes)
	binary.BigEndian.PutUint64(head, uint64(now.Add(challengeLife).Unix()))
	rand.Read(head[expiryBytes:])
	return append(head, c.mac(head, p)...)
}

func (c *challenges) mac(head []byte, p purpose) []byte {
	mac := hmac.New(sha256.New, c.key)
	mac.Write(head)
	mac.Write(audit.JSON(p))
	return mac.Sum(nil)
}

// take uses a challenge up, if it was issued for that purpose and is still good.
func (c *challenges) take(encoded string, p purpose, now time.Time) error {
	challenge, err := base64.RawURLEncoding.DecodeString(encoded)
	if _, used := c.used[string(challenge)]; used {
		return refuse(Replayed, "the passkey's answer has been used before, and was replayed")
	}
	if err != nil || len(challenge) < headBytes || !hmac.Equal(challenge[headBytes:], c.mac(challenge[:headBytes], p)) {
		return refuse(BadChallenge, "the passkey signed something else, or repowardd has restarted since; try again")
	}
	expires := time.Unix(int64(binary.BigEndian.Uint64(challenge)), 0)
	if !now.Before(expires) {
		return refuse(BadChallenge, "the passkey's answer came more than %.0f minutes after the question; try again", challengeLife.Minutes())
	}
	maps.DeleteFunc(c.used, func(_ string, expires time.Time) bool { return !now.Before(expires) })
	c.used[string(challenge)] = expires
	return nil
}
