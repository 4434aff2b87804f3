package launcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// A shell's statuses for a command that did not exit by itself.
const (
	exitCannotExecute = 126
	exitNotFound      = 127
	exitSignalled     = 128
)

// CatchSignals keeps the usual signals from killing this process until release.
func CatchSignals() (signals <-chan os.Signal, release func()) {
	caught, discarded := make(chan os.Signal, 8), make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		// Catching what nohup ignores would expose the command to it.
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	signal.Notify(discarded, syscall.SIGPIPE) // A closed standard error must not leave the run live.
	return caught, func() {
		signal.Stop(caught)
		signal.Stop(discarded)
	}
}

// Supervise runs command, passes signals on to it, and returns its status as a shell would, with anything to tell the user.
func Supervise(ctx context.Context, command *exec.Cmd, signals <-chan os.Signal) (status int, problem error) {
	if len(signals) > 0 {
		return signalled(<-signals), nil
	}
	if ctx.Err() != nil { // Interrupted before signals were caught.
		return signalled(syscall.SIGINT), nil
	}
	if err := command.Start(); err != nil {
		return CannotExecute(err)
	}
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	for {
		select {
		case s := <-signals:
			// The terminal sends these to the command too, and many take a second as "quit at once".
			if (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground(command) {
				continue
			}
			if err := command.Process.Signal(s); err != nil && !errors.Is(err, os.ErrProcessDone) {
				return signalled(s), fmt.Errorf("cannot pass on the signal (%s), so process %d goes on without its run: %w", s, command.Process.Pid, err)
			}
		case err := <-done:
			if command.ProcessState == nil {
				return CannotExecute(err)
			}
			if wait := command.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
				return signalled(wait.Signal()), nil
			}
			return command.ProcessState.ExitCode(), nil
		}
	}
}

func signalled(s os.Signal) int { return exitSignalled + int(s.(syscall.Signal)) }

// inForeground reports whether this process's group gets a terminal's Ctrl-C.
func inForeground(command *exec.Cmd) bool {
	for _, stream := range []any{command.Stdin, command.Stdout, command.Stderr} {
		if f, ok := stream.(*os.File); ok {
			if group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP); err == nil {
				return group == unix.Getpgrp()
			}
		}
	}
	return false
}

// CannotExecute returns the status and the words for a command that does not start.
func CannotExecute(err error) (status int, problem error) {
	status = exitCannotExecute
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = exitNotFound
	}
	return status, fmt.Errorf("cannot run the command: %w", err)
}
