package gitwire_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/gitwire"
)

var listing = packets(hexA+" HEAD symref-target:refs/heads/main\n", hexB+" refs/tags/v1 peeled:"+hexA+"\n", flush)

func TestRefsAreReadAndWritten(t *testing.T) {
	refs, err := gitwire.ReadRefs(strings.NewReader(listing))
	equal(t, err, nil)
	equal(t, refs, []gitwire.Ref{{Name: "HEAD", ID: idA, Target: "refs/heads/main"}, {Name: "refs/tags/v1", ID: idB, Peeled: idA}})
	equal(t, string(gitwire.EncodeRefs(refs)), listing)
	equal(t, string(gitwire.EncodeRefs([]gitwire.Ref{{Name: "HEAD", Target: "refs/heads/main"}})), packets("unborn HEAD symref-target:refs/heads/main\n", flush))
}

func TestBadListOfRefsIsAnError(t *testing.T) {
	for _, reply := range []string{"", packets(hexA + " HEAD"), packets(hexA, flush), packets("abc HEAD", flush), packets(hexA+" a peeled:b", flush), packets("ERR no")} {
		if refs, err := gitwire.ReadRefs(strings.NewReader(reply)); err == nil {
			t.Errorf("%q gives %+v", reply, refs)
		}
	}
}

func TestCopyPack(t *testing.T) {
	start := packets("shallow-info\n", "shallow "+hexA, delimiter, "packfile\n", "\x01PA", "\x02Counting", "\x01", "\x01CK")
	for end, want := range map[string]error{
		flush: nil, "": io.ErrUnexpectedEOF, packets("\x03broken\n"): gitwire.RemoteError("broken"), packets("ERR no\n"): gitwire.RemoteError("no"),
	} {
		var pack strings.Builder
		equal(t, gitwire.CopyPack(&pack, strings.NewReader(start+end)), want)
		equal(t, pack.String(), "PACK")
	}
	equal(t, gitwire.CopyPack(io.Discard, strings.NewReader(packets("acknowledgments\n", "NAK\n", flush))), io.ErrUnexpectedEOF)
}

func FuzzReadRefs(f *testing.F) {
	f.Add([]byte(packets(hexB+" refs/heads/a\nb", flush)))
	f.Add([]byte(packets(hexB+" ", flush)))
	f.Add([]byte(listing))
	f.Fuzz(func(t *testing.T, input []byte) {
		if refs, err := gitwire.ReadRefs(bytes.NewReader(input)); err == nil && len(input) < gitwire.MaxData {
			again, err := gitwire.ReadRefs(bytes.NewReader(gitwire.EncodeRefs(refs)))
			equal(t, err, nil)
			equal(t, again, refs)
			for _, ref := range refs { // the helper gives git one line for each
				equal(t, ref.Name == "" || strings.ContainsAny(ref.Name, "\x00\n"), false)
			}
		}
	})
}

func FuzzCopyPack(f *testing.F) {
	f.Add([]byte(packets("packfile\n", "\x01PACK", "\x02Done", flush)))
	f.Fuzz(func(t *testing.T, input []byte) {
		var pack bytes.Buffer
		if gitwire.CopyPack(&pack, bytes.NewReader(input)) == nil || pack.Len() > 0 {
			equal(t, bytes.Contains(input, []byte("packfile")) && pack.Len() < len(input), true)
		}
	})
}
