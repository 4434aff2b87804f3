package reliability

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/state"
)

// site has a copy of the fixture, and no daemon yet.
func (f fixture) site(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	s.WritePolicy(string(readFile(t, f.file("policy.yaml"))))
	must(t, os.CopyFS(s.StateDir, os.DirFS(f.file("state"))))
	s.giveToDaemon(s.StateDir)
	s.WriteFile("checkpoint", string(readFile(t, f.file("checkpoint"))))
	return s
}

func (s *site) giveToDaemon(dir string) {
	s.t.Helper()
	must(s.t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, int(s.Users.Daemon.UID), -1) }))
}

func TestFixtureOpensInTheBuiltPrograms(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		s := f.site(t)
		replayed := rig.Decode[struct{ Unchanged, Changed, Unknown int }](s.Ctl(s.Users.Daemon, "policy", "replay", "--policy", s.Policy, "--json").Exits(0))
		if replayed.Unchanged < 20 || replayed.Changed+replayed.Unknown > 0 {
			t.Errorf("deciding its log again gave %+v", replayed)
		}
		s.start()
		s.Operate("audit", "verify", "--checkpoint", "checkpoint")
		s.Operate("flow", "status").Says("acme/vault", "issue #2 by mallory")
	})
}

// strictly fails for a field that this release would drop.
func strictly[T any](encoded []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	return decoder.Decode(new(T))
}

func TestFixtureLosesNoField(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		db, err := bbolt.Open(layout.StateFile(f.file("state")), 0, &bbolt.Options{ReadOnly: true})
		must(t, err)
		defer db.Close()
		tables := map[string]func([]byte) error{
			"scopes": strictly[state.Scope], "budgets": strictly[state.Budget], "runs": strictly[state.Run],
			"approvals": strictly[state.Approval], "contents": strictly[state.Content], "writes": strictly[state.Write],
		}
		if f.stateVersion() != "1" {
			tables["authored"] = strictly[state.Authorship]
		}
		if f.Stacked != "" {
			tables["passkeys"], tables["invitations"] = strictly[state.Passkey], strictly[state.Invitation]
		}
		for table, decode := range tables {
			must(t, db.View(func(tx *bbolt.Tx) error {
				if tx.Bucket([]byte(table)).Stats().KeyN == 0 {
					return errors.New("the fixture has no " + table)
				}
				return tx.Bucket([]byte(table)).ForEach(func(_, value []byte) error { return decode(value) })
			}))
		}
		for line := range bytes.Lines(readFile(t, firstSegment(f.file("state")))) {
			must(t, strictly[audit.Record](line))
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		s := f.site(t)
		for path, version := range map[string]struct{ is, newer, says string }{
			s.stateFile():            {`{"version":` + f.stateVersion() + `,`, `{"version":9,`, "written by a newer repoward (format 9"},
			firstSegment(s.StateDir): {`{"v":1,"seq":9,`, `{"v":9,"seq":9,`, "format version 9"},
			s.Policy:                 {"version: 1", "version: 9", "reads only version"},
		} {
			whole := readFile(t, path)
			must(t, os.WriteFile(path, bytes.ReplaceAll(whole, []byte(version.is), []byte(version.newer)), 0))
			before := s.stateFiles()
			if s.refusesToStart(filepath.Base(path), version.says); !maps.Equal(s.stateFiles(), before) {
				t.Errorf("the daemon changed the state beside a newer %s", path)
			}
			must(t, os.WriteFile(path, whole, 0))
		}
		s.start().WriteFile("newer", "repoward-checkpoint/v9 anything\n")
		s.Ctl(s.Users.Operator, "audit", "verify", "--checkpoint", "newer").Exits(1).Says("newer repoward", "upgrade repoward")
	})
}
