package page

import (
	"encoding/json"
	"net/http"

	"github.com/repoward/repoward/pkg/api"
)

// session returns the token in the request's cookie, if it has one.
func (s *site) session(r *http.Request) string {
	cookie, err := r.Cookie(s.cookie.Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *site) signIn(w http.ResponseWriter, session *api.Session) {
	cookie := s.cookie
	if cookie.Value = session.GetToken(); session.GetExpires() != nil {
		cookie.Expires = session.GetExpires().AsTime()
	}
	http.SetCookie(w, &cookie)
	s.known.add(session.GetToken())
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.backend.SignOut(r.Context(), &api.SignOutRequest{Session: s.session(r)}); err != nil {
		return err
	}
	cookie := s.cookie
	cookie.MaxAge = -1
	http.SetCookie(w, &cookie)
	s.known.remove(s.session(r))
	return sendJSON(w, struct{}{})
}

// New returns the page as repoward-gateway serves it, where people sign in and decide with passkeys.
func New(daemon api.GatewayServiceClient) http.Handler {
	s := newSite(daemon, http.Cookie{Name: "__Host-repoward", Secure: true})
	s.passkeys = true
	s.handle("GET /enrol", func(w http.ResponseWriter, _ *http.Request) error {
		return s.render(w, http.StatusOK, "enrol", frame{Title: "Set up your passkey"}, nil)
	})
	s.handle("POST /enrol/begin", ceremony(func(w http.ResponseWriter, r *http.Request, in answer) error {
		reply, err := daemon.BeginEnrolment(r.Context(), &api.BeginEnrolmentRequest{Invitation: in.Invitation})
		if err != nil {
			return err
		}
		return sendJSON(w, challenge{Options: reply.GetOptions(), Approver: reply.GetApprover()})
	}))
	s.handle("POST /enrol/finish", ceremony(func(w http.ResponseWriter, r *http.Request, in answer) error {
		reply, err := daemon.FinishEnrolment(r.Context(), &api.FinishEnrolmentRequest{Invitation: in.Invitation, Credential: in.Credential})
		if err != nil {
			return err
		}
		s.signIn(w, reply.GetSession())
		return sendJSON(w, struct{}{})
	}))
	s.handle("POST /sign-in/begin", func(w http.ResponseWriter, r *http.Request) error {
		reply, err := daemon.BeginSignIn(r.Context(), &api.BeginSignInRequest{})
		if err != nil {
			return err
		}
		return sendJSON(w, challenge{Options: reply.GetOptions()})
	})
	s.handle("POST /sign-in/finish", ceremony(func(w http.ResponseWriter, r *http.Request, in answer) error {
		reply, err := daemon.FinishSignIn(r.Context(), &api.FinishSignInRequest{Credential: in.Credential})
		if err != nil {
			return err
		}
		s.signIn(w, reply.GetSession())
		return sendJSON(w, struct{}{})
	}))
	return s
}

// challenge is what the browser passes to its authenticator.
type challenge struct {
	Options  json.RawMessage `json:"options,omitempty"`
	Approver string          `json:"approver,omitempty"`
}

// answer is what the browser sends to sign in.
type answer struct {
	Invitation string          `json:"invitation"`
	Credential json.RawMessage `json:"credential"`
}

func ceremony(step func(http.ResponseWriter, *http.Request, answer) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var in answer
		if err := readJSON(r, &in); err != nil {
			return err
		}
		return step(w, r, in)
	}
}
