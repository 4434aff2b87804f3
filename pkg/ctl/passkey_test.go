package ctl

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"rsc.io/qr"

	"github.com/repoward/repoward/pkg/api"
)

const invitationLink = "https://approve.example/enrol#secret"

type fakePasskeys struct {
	api.UnimplementedPasskeyServiceServer
}

func (fakePasskeys) InviteApprover(context.Context, *api.InviteApproverRequest) (*api.InviteApproverResponse, error) {
	return &api.InviteApproverResponse{Url: invitationLink, Expires: at(15 * time.Minute)}, nil
}

func (fakePasskeys) ListPasskeys(context.Context, *api.ListPasskeysRequest) (*api.ListPasskeysResponse, error) {
	return &api.ListPasskeysResponse{Passkeys: []*api.Passkey{{Id: "key_1", Approver: "maya", Unusable: "maya is not an approver"}}}, nil
}

func (fakePasskeys) RevokePasskey(_ context.Context, req *api.RevokePasskeyRequest) (*api.RevokePasskeyResponse, error) {
	return &api.RevokePasskeyResponse{Passkey: &api.Passkey{Id: req.GetId(), Approver: "maya"}}, nil
}

func startPasskeys(t *testing.T) (run func(args ...string) string) {
	socket := home(t).AdminSocket
	if err := os.MkdirAll(filepath.Dir(socket), 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	api.RegisterPasskeyServiceServer(server, fakePasskeys{})
	go server.Serve(listener) //nolint:errcheck // It ends with Stop.
	t.Cleanup(server.Stop)
	return func(args ...string) string {
		var out strings.Builder
		if code := Main(t.Context(), append([]string{"passkey"}, args...), Streams{Out: &out, Err: &out}); code != exitDone {
			t.Fatalf("%q: exit %d: %s", args, code, &out)
		}
		return out.String()
	}
}

func TestAnInvitationIsALinkAndItsCode(t *testing.T) {
	run := startPasskeys(t)
	var view map[string]string
	if err := json.Unmarshal([]byte(run("invite", "maya", "--json")), &view); err != nil || view["url"] != invitationLink || view["expires"] != "2026-03-01T12:15:00Z" {
		t.Errorf("got %v, %v", view, err)
	}
	lines := strings.Split(run("invite", "maya"), "\n")
	code, err := qr.Encode(lines[0], qr.L)
	if err != nil || lines[0] != invitationLink {
		t.Fatalf("the first line is %q: %v", lines[0], err)
	}
	const firstLine, margin = 2, 4
	for y := range code.Size {
		for x := range code.Size {
			drawn := []rune(lines[firstLine+(y+margin)/2])[x+margin]
			if light := drawn == '█' || drawn == []rune("▀▄")[y%2]; light == code.Black(x, y) {
				t.Fatalf("square %d, %d is wrong in:\n%s", x, y, strings.Join(lines, "\n"))
			}
		}
	}
}

func TestPasskeysAreListedAndRevoked(t *testing.T) {
	run := startPasskeys(t)
	for got, want := range map[string]string{
		run("list"): "off while maya is not an approver", run("list", "--json"): `"id": "key_1"`, run("revoke", "key_1"): "Revoked key_1 of maya",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in:\n%s", want, got)
		}
	}
}
