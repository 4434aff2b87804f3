package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"

	"github.com/repoward/repoward/pkg/api"
)

// admin has one pending call.
type admin struct {
	api.AdminServiceClient
	manyUsers atomic.Bool
	approved  atomic.Int32
}

func (a *admin) Status(context.Context, *api.StatusRequest, ...grpc.CallOption) (*api.StatusResponse, error) {
	return &api.StatusResponse{SingleUser: !a.manyUsers.Load()}, nil
}

func (*admin) GetApproval(context.Context, *api.GetApprovalRequest, ...grpc.CallOption) (*api.GetApprovalResponse, error) {
	return &api.GetApprovalResponse{Approval: &api.Approval{Id: "apr_1", Status: statusPending}}, nil
}

func (a *admin) Approve(context.Context, *api.ApproveRequest, ...grpc.CallOption) (*api.ApproveResponse, error) {
	a.approved.Add(1)
	return &api.ApproveResponse{}, nil
}

func TestLocalLinkSignsInOneBrowser(t *testing.T) {
	a := &admin{}
	local, err := ListenLocal(t.Context(), a, "")
	if err != nil {
		t.Fatal(err)
	}
	url, secret, _ := strings.Cut(local.Link(), "/open#")
	go func() { _ = local.Serve(t.Context()) }()

	// Each client is a browser. An empty body makes a GET.
	newClient := func() func(status int, path, body string) (answer struct{ Key, Digest string }) {
		jar, _ := cookiejar.New(nil)
		return func(status int, path, body string) (answer struct{ Key, Digest string }) {
			t.Helper()
			request, _ := http.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""], url+path, strings.NewReader(body))
			reply, err := (&http.Client{Jar: jar}).Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			text, _ := io.ReadAll(reply.Body)
			if reply.StatusCode != status {
				t.Errorf("%s %s got %d, want %d: %.300s", path, body, reply.StatusCode, status, text)
			}
			_ = json.Unmarshal(text, &answer) // a page has no fields
			return answer
		}
	}
	me, stranger := newClient(), newClient()
	decision := func(digest, key string) string {
		return fmt.Sprintf(`{"id":"apr_1","verdict":"approve","digest":%q,"credential":%q}`, digest, key)
	}

	stranger(http.StatusUnauthorized, "/approvals/apr_1/status", "")
	stranger(http.StatusForbidden, "/open", `{"invitation":"guess"}`)
	key := me(http.StatusOK, "/open", `{"invitation":"`+secret+`"}`).Key
	stranger(http.StatusForbidden, "/open", `{"invitation":"`+secret+`"}`)
	stranger(http.StatusForbidden, "/open", `{}`)

	digest := me(http.StatusOK, "/approvals/apr_1/status", "").Digest
	stranger(http.StatusUnauthorized, "/decision/finish", decision(digest, key))
	me(http.StatusBadRequest, "/decision/finish", decision(digest, "")) // as from another port, which gets the cookie
	me(http.StatusConflict, "/decision/finish", decision("old", key))
	a.manyUsers.Store(true)
	me(http.StatusInternalServerError, "/decision/finish", decision(digest, key))
	if _, err := ListenLocal(t.Context(), a, ""); !errors.Is(err, ErrNotSingleUser) {
		t.Errorf("without single_user, got %v", err)
	}
	a.manyUsers.Store(false)
	me(http.StatusOK, "/decision/finish", decision(digest, key))
	if n := a.approved.Load(); n != 1 {
		t.Errorf("the daemon was asked to approve %d times, want once", n)
	}
}
