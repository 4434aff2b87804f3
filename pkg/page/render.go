package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net/http"
	"path"
	"sync"
	"time"
)

//go:embed templates static
var files embed.FS

// asset is a file in static/.
type asset struct {
	content []byte
	// version is in its URL, so that it can be cached.
	version string
}

var assets = func() map[string]asset {
	all := map[string]asset{}
	entries, _ := files.ReadDir("static") // embedded, so it is there
	for _, entry := range entries {
		content, _ := files.ReadFile("static/" + entry.Name())
		all["/static/"+entry.Name()] = asset{content, fmt.Sprintf("%.8x", sha256.Sum256(content))}
	}
	return all
}()

func (a asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(r.URL.Path)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}

// In the templates, every string from the backend goes through "line" or "text".
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line": showLine, "text": showBlock, "diffLines": showDiffLines,
		"count": count, "allSteps": allSteps, "when": when, "state": stateOf,
		"asset": func(name string) string { return "/static/" + name + "?" + assets["/static/"+name].version },
	}).ParseFS(files, "templates/*.html"))
})

// frame is what surrounds every view.
type frame struct {
	Title string
	// Approver is empty for someone who is signed out.
	Approver string
	Waiting  int
	// These are set by render.
	View     string
	Passkeys bool
}

// render sends nothing if it fails.
func (s *site) render(w http.ResponseWriter, status int, view string, around frame, data any) error {
	around.View, around.Passkeys = view, s.passkeys
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, view+".html", struct {
		frame
		Data any
	}{around, data}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the reader has gone
	return nil
}

func readJSON(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem{status: http.StatusRequestEntityTooLarge, Title: "That was refused", Text: fmt.Sprintf("A request may have %d bytes at most.", maxBodyBytes)}
	} else if err != nil || json.Unmarshal(body, into) != nil {
		return badRequest("The request is not the JSON that the page sends.")
	}
	return nil
}

func sendJSON(w http.ResponseWriter, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // the reader has gone
	}
	return err
}
