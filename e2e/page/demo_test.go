package page

import (
	"bytes"
	"flag"
	"image"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

var update = flag.Bool("update", false, "rewrite the README's screenshot")

const printedLink = `(http://127.0.0.1:\d+/open#\w+)\n`

func startDemo(t *testing.T) (*rig.Rig, *rig.Process) {
	t.Helper()
	r := rig.New(t, fakegithub.Options{})
	tmpdir := filepath.Join(r.Home, "tmp")
	r.Mkdir(r.Users.Agent, tmpdir)
	cmd := r.Command(r.Users.Agent, rig.Program(t, "repowardctl"), "demo", "--serve")
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "TMPDIR="+tmpdir)
	return r, r.Spawn(cmd)
}

func TestDemoHasRequestsWaitingBehindItsLink(t *testing.T) {
	b := newBrowser(t)
	r, demo := startDemo(t)
	link := demo.Await(printedLink)[1]
	b.open(link)
	b.sees("Comment on", "Merge pull request", "2 warnings", "2 steps, one approval")
	b.press("2 steps, one approval")
	b.sees("Approve both steps")
	if *update {
		writeScreenshot(t, b)
	}
	b.press("Approve both steps")
	b.sees("Approved and carried out")

	b.press("Sign out")
	b.sees("repowardctl open")
	b.open(link)
	b.sees("This link does not work")

	home := demo.Await(`export REPOWARD_HOME=(\S+)`)[1]
	open := r.Spawn(r.Command(r.Users.Agent, rig.Program(t, "repowardctl"), "--socket", filepath.Join(home, "run-admin", "admin.sock"), "open"))
	b.open(open.Await(printedLink)[1])
	b.press("Merge pull request")
	b.press("Approve and merge")
	b.sees("Approved and carried out")
	open.Stop()
	demo.Stop().Says("POST /repos/acme/shop/git/commits", "POST /repos/acme/shop/pulls\n", "PUT /repos/acme/shop/pulls/4/merge")
}

func TestOpenNeedsSingleUser(t *testing.T) {
	rig.NeedRoot(t)
	r, _ := rig.Start(t)
	r.Ctl(r.Users.Operator, "open").Exits(1).Says("needs single_user")
}

// writeScreenshot puts the page on a desktop beside the page on a phone, in the dark.
func writeScreenshot(t *testing.T, b *browser) {
	const desktop, gap, phone, height = 1040, 24, 390, 844
	both := image.NewNRGBA(image.Rect(0, 0, desktop+gap+phone, height))
	add := func(left int, width int64, scheme string) {
		b.resize(width, height, scheme)
		shot, err := png.Decode(bytes.NewReader(b.screenshot()))
		must(t, err)
		draw.Draw(both, shot.Bounds().Add(image.Pt(left, 0)), shot, image.Point{}, draw.Src)
	}
	add(0, desktop, "light")
	add(desktop+gap, phone, "dark")
	var encoded bytes.Buffer
	must(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&encoded, both))
	must(t, os.WriteFile("../../docs/approval-page.png", encoded.Bytes(), 0o644))
}
