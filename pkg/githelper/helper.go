// Package githelper is git's remote helper for repowardd; see gitremote-helpers(7).
// Like the shim, it holds no credential and decides nothing.
package githelper

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/termsafe"
)

const (
	// Protocol is what git calls this transport. It gives the helper each URL that starts with "repoward::".
	Protocol = "repoward"
	// Program is the name under which git looks for the helper.
	Program = "git-remote-" + Protocol
	// AgentIDVariable names the environment variable that labels calls in the audit log.
	AgentIDVariable = "REPOWARD_AGENT_ID"
)

// helper is one conversation with git, about one repository.
type helper struct {
	in     *bufio.Reader
	out    *bufio.Writer
	stdout *os.File // under out
	stderr io.Writer

	daemon  *Daemon
	repo    name.Repo
	options options
	// listed has the refs that git was shown before a push, by their full names.
	listed map[string]name.SHA
	// notice is the last one shown. The daemon may repeat it for each round of a fetch.
	notice string
}

// refusal is the daemon's own text, which is shown with nothing in front.
type refusal string

func (r refusal) Error() string { return string(r) }

// errReported ends the helper once git has been told why.
var errReported = errors.New("reported to git")

// Main answers git, which passes the remote's name and its URL, and returns the exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout *os.File, stderr io.Writer) int {
	if len(args) != 2 {
		fmt.Fprintf(stderr, "%s is for git to run. Use: repoward exec -- git ...\n", Program)
		return 2
	}
	h := &helper{in: bufio.NewReader(stdin), out: bufio.NewWriterSize(stdout, 64<<10), stdout: stdout, stderr: stderr}
	switch err := h.run(ctx, args[1]); {
	case err == nil:
		return 0
	case errors.As(err, new(refusal)):
		h.say(err.Error())
	case !errors.Is(err, errReported):
		h.say("repoward: " + err.Error())
	}
	return 1
}

func (h *helper) run(ctx context.Context, url string) (err error) {
	if h.daemon, err = Connect(ctx, api.DefaultEndpoint()); err != nil {
		return err
	}
	defer h.daemon.Close()
	if h.repo, err = h.daemon.repoAt(url); err != nil {
		return err
	}
	for {
		line, err := h.readLine()
		if errors.Is(err, io.EOF) || err == nil && line == "" {
			return nil
		} else if err != nil {
			return err
		}
		switch command, argument, _ := strings.Cut(line, " "); {
		case line == "capabilities":
			_, err = h.out.WriteString("stateless-connect\npush\noption\n\n")
		case command == "option":
			_, err = fmt.Fprintln(h.out, h.options.set(argument))
		case line == "stateless-connect git-upload-pack":
			return h.serveFetch(ctx)
		case line == "stateless-connect git-upload-archive":
			return errors.New("git archive --remote is not supported. Clone with --depth 1, and run git archive there")
		case line == "list":
			return errors.New("fetching needs version 2 of git's protocol. Leave out -c protocol.version, or set it to 2")
		case line == "list for-push":
			err = h.listForPush(ctx)
		case command == "push":
			err = h.servePush(ctx, line)
		default:
			return fmt.Errorf("git's command %q is not supported", line)
		}
		if err != nil {
			return err
		}
		if err := h.out.Flush(); err != nil {
			return err
		}
	}
}

func (h *helper) readLine() (string, error) {
	line, err := h.in.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

func (h *helper) target(workspace *api.Workspace) *api.GitTarget {
	return &api.GitTarget{Repo: []byte(h.repo.String()), AgentId: []byte(os.Getenv(AgentIDVariable)), RunToken: []byte(api.RunToken()), Workspace: workspace}
}

// say shows text to the user.
func (h *helper) say(text string) {
	if text = strings.TrimRight(text, "\n"); text != "" {
		fmt.Fprintln(h.stderr, termsafe.Block(text))
	}
}

// maxSummaryBytes is well below the 4 KB at which git cuts its messages.
const maxSummaryBytes = 2000

// summarize returns one line of text for git to show. If that is not all, it shows the whole itself.
func (h *helper) summarize(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	first = termsafe.Line(first)
	if rest != "" || len(first) > maxSummaryBytes {
		h.say(text)
	}
	return strings.ToValidUTF8(first[:min(len(first), maxSummaryBytes)], "")
}
