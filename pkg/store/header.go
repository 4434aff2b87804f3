package store

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/repoward/repoward/pkg/audit"
)

// header is the one entry of the meta bucket.
type header struct {
	Version    int        `json:"version"`
	Generation uint64     `json:"generation"`
	LogHead    audit.Head `json:"log_head"`
	// Sum adds up the checksums of all other entries. bbolt checks only its own
	// first pages, so a flipped bit in a key would otherwise clear a label unseen.
	Sum uint64 `json:"sum"`
	// Own is the checksum of the fields above.
	Own uint64 `json:"own"`
}

func (h header) checksum() uint64 {
	return checksum(headerKey, fmt.Appendln(nil, h.Version, h.Generation, h.LogHead.Seq, h.LogHead.Hash, h.Sum))
}

var (
	metaBucket = []byte("meta")
	headerKey  = []byte("header")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(key, value []byte) uint64 {
	return uint64(crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value))
}

func initialise(tx *bbolt.Tx) error {
	for _, name := range append(slices.Collect(maps.Keys(tables)), string(metaBucket)) {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return writeHeader(tx, header{Version: Version})
}

func readHeader(tx *bbolt.Tx) (header, error) {
	var h header
	if meta := tx.Bucket(metaBucket); meta == nil || json.Unmarshal(meta.Get(headerKey), &h) != nil || h.Version < 1 {
		return h, fmt.Errorf("%w: it has no format version", ErrDamaged)
	}
	if h.Version > Version {
		return h, fmt.Errorf("%w (format %d; this release reads up to %d). Upgrade repoward", ErrNewerVersion, h.Version, Version)
	}
	if h.Own != h.checksum() {
		return h, fmt.Errorf("%w: its header does not match its checksum", ErrDamaged)
	}
	return h, nil
}

func writeHeader(tx *bbolt.Tx, h header) error {
	h.Own = h.checksum()
	encoded, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return tx.Bucket(metaBucket).Put(headerKey, encoded)
}
