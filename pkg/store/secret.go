package store

import "crypto/rand"

var secrets = newTable[string, string]("secrets", 2)

// DigestKey returns the key of the digests in the audit log, and makes it if there is none yet.
func DigestKey(tx *Tx) string {
	key, found := secrets.Get(tx, "digests")
	if !found {
		key = rand.Text()
		secrets.Put(tx, "digests", key)
	}
	return key
}
