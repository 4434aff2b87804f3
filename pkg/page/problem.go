package page

import (
	"errors"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/termsafe"
)

// problem is a refusal or a failure, in words for the person who meets it.
type problem struct {
	status      int
	Title, Text string
	// Link is where the page really is.
	Link string
}

func (p problem) Error() string { return p.Title + ". " + p.Text }

var (
	errNoPage        = problem{status: http.StatusNotFound, Title: "There is no such page", Text: "Check that the link is whole."}
	errTooOften      = problem{status: http.StatusTooManyRequests, Title: "Too many requests", Text: "Wait a minute, and try again."}
	errForeignOrigin = problem{status: http.StatusForbidden, Title: "Refused", Text: "The request came from another site."}
	errDown          = problem{
		status: http.StatusServiceUnavailable, Title: "repoward is not answering",
		Text: "Its daemon, repowardd, is down or restarting, or its socket is closed to this page. Held requests are kept, and none is sent meanwhile.",
	}
)

func wrongHost(url string) problem {
	return problem{
		status: http.StatusMisdirectedRequest, Title: "This is not the page's address", Link: url,
		Text: "It is served only at the address below. If you did go there, the proxy in front must pass the Host header on.",
	}
}

func badRequest(why string) problem {
	return problem{status: http.StatusBadRequest, Title: "That was refused", Text: why}
}

// problems has the status and title for each code whose message is fit to show.
var problems = map[codes.Code]problem{
	codes.Unauthenticated:   {status: http.StatusUnauthorized, Title: "You are signed out"},
	codes.NotFound:          {status: http.StatusNotFound, Title: "Not found"},
	codes.AlreadyExists:     {status: http.StatusConflict, Title: "Too late"},
	codes.OutOfRange:        {status: http.StatusGone, Title: "Expired"},
	codes.Aborted:           {status: http.StatusConflict, Title: "The request has changed"},
	codes.InvalidArgument:   {status: http.StatusBadRequest, Title: "That was refused"},
	codes.ResourceExhausted: {status: http.StatusTooManyRequests, Title: "Too many attempts"},
	codes.Unimplemented:     {status: http.StatusServiceUnavailable, Title: "The page is not set up"},
	codes.PermissionDenied:  {status: http.StatusServiceUnavailable, Title: "The page is not set up"},
}

func problemOf(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	failure := status.Convert(err)
	if failure.Code() == codes.Unavailable || failure.Code() == codes.DeadlineExceeded {
		return errDown
	}
	p, ok := problems[failure.Code()]
	if !ok {
		p = problem{status: http.StatusInternalServerError, Title: "That did not work"}
	}
	p.Text = sentence(failure.Message())
	return p
}

// sentence gives an error's message its full stop, and a capital unless it may begin with a name.
func sentence(message string) string {
	switch first, _, _ := strings.Cut(message, " "); first {
	case "a", "an", "it", "its", "no", "the", "this", "that", "there", "too", "you", "your":
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}

// fail answers the page's script with JSON, and anyone else with a page.
// The page for signing in is served at the address that was asked for, so signing in leads back there.
func (s *site) fail(w http.ResponseWriter, r *http.Request, err error) {
	p, view := problemOf(err), "problem"
	switch p.status {
	case http.StatusUnauthorized:
		s.known.remove(s.session(r))
		view = "sign-in"
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "60")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(p.status)
		_ = sendJSON(w, map[string]string{"title": p.Title, "error": termsafe.Line(p.Text)})
		return
	}
	data := struct {
		problem
		Down, WasSignedIn, ForRequest bool
	}{p, p == errDown, s.session(r) != "", strings.HasPrefix(r.URL.Path, "/approvals/")}
	if view == "sign-in" {
		p.Title = "Sign in"
	}
	if err := s.render(w, p.status, view, frame{Title: p.Title}, data); err != nil {
		http.Error(w, p.Title, p.status)
	}
}
