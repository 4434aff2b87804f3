package store

import (
	"bytes"
	"cmp"
	"fmt"

	"go.etcd.io/bbolt"
)

// verify checks all that bbolt takes on trust, and returns the header. Each
// step makes the next one safe to take.
func verify(tx *bbolt.Tx) (header, error) {
	if err := verifyPages(tx); err != nil {
		return header{}, err
	}
	h, err := readHeader(tx)
	if err != nil {
		return h, err
	}
	if err := verifyEntries(tx, h); err != nil {
		return h, err
	}
	// Check finds damage that would do its harm later, such as a page in use that is listed as free.
	var first error
	for err := range tx.Check(bbolt.WithKVStringer(unquoted{})) {
		first = cmp.Or(first, err)
	}
	if first != nil {
		return h, fmt.Errorf("%w: %.200s", ErrDamaged, first.Error())
	}
	return h, nil
}

func verifyEntries(tx *bbolt.Tx, h header) error {
	var sum uint64
	for name, since := range tables {
		if since > h.Version {
			continue
		}
		bucket := tx.Bucket([]byte(name))
		if bucket == nil {
			return fmt.Errorf("%w: it lacks its %s", ErrDamaged, name)
		}
		cursor := bucket.Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			if !bytes.Equal(bucket.Get(key), value) {
				return fmt.Errorf("%w: one of its %s cannot be found by its key", ErrDamaged, name)
			}
			sum += checksum(key, value)
		}
	}
	if sum != h.Sum {
		return fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	return nil
}

// unquoted keeps Check from reading a key of a wild length, which would fault where survive cannot catch it.
type unquoted struct{}

func (unquoted) KeyToString([]byte) string   { return "" }
func (unquoted) ValueToString([]byte) string { return "" }
