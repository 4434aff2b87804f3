// Package gh is "repoward gh": the commands of GitHub's gh that agents type, made
// of tool calls. It decides nothing, and can do only what the caller's tools can.
package gh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/githelper"
	"github.com/repoward/repoward/pkg/termsafe"
)

// Program is the name under which repoward acts as gh.
const Program = "gh"

// Options is what a command gets from its program.
type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	AgentID        string
	// Connect is called at most once, and not for help or a bad command line.
	Connect func(context.Context) (*githelper.Daemon, error)
	// RouteGit changes this process's environment, so that git reaches the host through the daemon.
	RouteGit func(ctx context.Context, host string) error
}

// exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFailed exitStatus = 1
	// exitPending is for a held call, and for checks that have not finished.
	exitPending exitStatus = 8
)

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// session is one run of one command.
type session struct {
	Options
	ctx        context.Context
	out        output
	repoFlag   string
	outsiders  bool
	daemon     func() (*githelper.Daemon, error)
	workspace  func() *api.Workspace
	checkout   func() (checkout.Checkout, error)
	branch     func() (localBranch, error)
	mu         sync.Mutex
	said       map[string]bool
	connection io.Closer
}

// Main runs the command line that follows "gh", and returns the exit status.
func Main(ctx context.Context, args []string, options Options) int {
	s := newSession(ctx, options)
	root := s.commands()
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	err := root.Execute()
	if s.connection != nil {
		s.connection.Close()
	}
	if s.out.err != nil {
		err = fmt.Errorf("cannot write the output: %w", s.out.err)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		if s.say(err.Error()); isHeld(err) {
			return int(exitPending)
		}
		return int(exitFailed)
	}
	return 0
}

func newSession(ctx context.Context, options Options) *session {
	file, isFile := options.Stdout.(*os.File)
	s := &session{Options: options, ctx: ctx, said: map[string]bool{}}
	s.out = output{w: options.Stdout, isTerminal: isFile && term.IsTerminal(int(file.Fd()))}
	s.daemon = sync.OnceValues(func() (*githelper.Daemon, error) {
		go s.workspace() // git is asked while the daemon answers
		daemon, err := options.Connect(ctx)
		if err == nil {
			s.connection = daemon
		}
		return daemon, err
	})
	s.workspace = sync.OnceValue(func() *api.Workspace { return api.FindWorkspace(ctx) })
	s.checkout = sync.OnceValues(func() (checkout.Checkout, error) { return checkout.Find(ctx) })
	s.branch = sync.OnceValues(s.readBranch)
	return s
}

// say prints on stderr, unless it has printed the same before.
func (s *session) say(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text = strings.TrimSpace(text); text != "" && !s.said[text] {
		s.said[text] = true
		fmt.Fprintln(s.Stderr, termsafe.Block(text))
	}
}

func (s *session) sayf(format string, args ...any) { s.say(fmt.Sprintf(format, args...)) }
