package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"

	"go.etcd.io/bbolt"
)

// Tx is a transaction. Its first failure is kept, and fails the whole of it.
type Tx struct {
	bolt *bbolt.Tx
	sum  uint64
	err  error
}

func (tx *Tx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

// Table is a bucket of JSON values of one type, in the order of their keys.
type Table[K ~string, V any] struct{ name string }

// tables has the format that brought each table.
var tables = map[string]int{}

func newTable[K ~string, V any](name string, since int) Table[K, V] {
	tables[name] = since
	return Table[K, V]{name}
}

func (t Table[K, V]) bucket(tx *Tx) *bbolt.Bucket { return tx.bolt.Bucket([]byte(t.name)) }

func (t Table[K, V]) decode(tx *Tx, encoded []byte) (value V) {
	if err := json.Unmarshal(encoded, &value); err != nil {
		tx.fail(fmt.Errorf("%w: one of its %s cannot be read: %w", ErrDamaged, t.name, err))
	}
	return value
}

// Get returns the value at key, or the zero value and false.
func (t Table[K, V]) Get(tx *Tx, key K) (value V, found bool) {
	if encoded := t.bucket(tx).Get([]byte(key)); encoded != nil {
		return t.decode(tx, encoded), true
	}
	return value, false
}

// Has reports whether there is a value at key.
func (t Table[K, V]) Has(tx *Tx, key K) bool { return t.bucket(tx).Get([]byte(key)) != nil }

// Put stores value at key.
func (t Table[K, V]) Put(tx *Tx, key K, value V) {
	encoded, err := json.Marshal(value)
	tx.fail(err)
	t.Delete(tx, key)
	tx.sum += checksum([]byte(key), encoded)
	tx.fail(t.bucket(tx).Put([]byte(key), encoded))
}

// Edit stores what change makes of the value at key, or of the zero value if there is none.
func (t Table[K, V]) Edit(tx *Tx, key K, change func(*V)) {
	value, _ := t.Get(tx, key)
	change(&value)
	t.Put(tx, key, value)
}

// Delete removes the value at key, if there is one.
func (t Table[K, V]) Delete(tx *Tx, key K) {
	if old := t.bucket(tx).Get([]byte(key)); old != nil {
		tx.sum -= checksum([]byte(key), old)
		tx.fail(t.bucket(tx).Delete([]byte(key)))
	}
}

// Scan yields the entries whose keys start with prefix. The table must not change meanwhile.
func (t Table[K, V]) Scan(tx *Tx, prefix K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		cursor := t.bucket(tx).Cursor()
		key, encoded := cursor.Seek([]byte(prefix))
		for key != nil && bytes.HasPrefix(key, []byte(prefix)) && yield(K(key), t.decode(tx, encoded)) {
			key, encoded = cursor.Next()
		}
	}
}

// HasPrefix reports whether any key starts with prefix.
func (t Table[K, V]) HasPrefix(tx *Tx, prefix K) bool {
	key, _ := t.bucket(tx).Cursor().Seek([]byte(prefix))
	return key != nil && bytes.HasPrefix(key, []byte(prefix))
}

// Keys yields the keys that start with prefix, and decodes no value.
func (t Table[K, V]) Keys(tx *Tx, prefix K) iter.Seq[K] {
	return func(yield func(K) bool) {
		for key := range t.keysFrom(tx, string(prefix), string(prefix)) {
			if !yield(K(key)) {
				return
			}
		}
	}
}

// keysFrom is Keys from first on. It copies nothing, so a key is valid only within the transaction.
func (t Table[K, V]) keysFrom(tx *Tx, prefix, first string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		cursor, start := t.bucket(tx).Cursor(), []byte(prefix)
		key, _ := cursor.Seek([]byte(first))
		for key != nil && bytes.HasPrefix(key, start) && yield(key) {
			key, _ = cursor.Next()
		}
	}
}

// Count returns how many keys start with prefix.
func (t Table[K, V]) Count(tx *Tx, prefix K) (n int) {
	for range t.Keys(tx, prefix) {
		n++
	}
	return n
}
