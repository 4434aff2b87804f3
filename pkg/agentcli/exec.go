package agentcli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/repoward/repoward/pkg/api"
)

// A shell's statuses for a command that did not exit by itself.
const (
	exitCannotExecute = 126
	exitNotFound      = 127
	exitSignalled     = 128
)

const watchTimeout = 10 * time.Second

// execute runs a command, and stays as its parent so that the daemon knows that an agent is there.
func execute(ctx context.Context, daemon api.AgentServiceClient, command []string) (status int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching := make(chan struct{})
	started := sync.OnceFunc(func() { close(watching) })
	go api.KeepWatching(ctx, daemon, api.InheritedWorkspace(), func(string) { started() })
	select {
	case <-watching:
	case <-time.After(watchTimeout):
		return 1, errors.New("repowardd did not answer")
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, dieWithParent()
	switch err := runWithSignals(cmd); {
	case cmd.ProcessState != nil:
		return exitLike(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return exitNotFound, fmt.Errorf("cannot run the command: %w", err)
	default:
		return exitCannotExecute, fmt.Errorf("cannot run the command: %w", err)
	}
}

// runWithSignals runs cmd, and passes on the signals that this process gets.
func runWithSignals(cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM} {
		if !signal.Ignored(s) { // What nohup ignores stays ignored for the command.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	runtime.LockOSThread() // For dieWithParent, the parent is this thread.
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return err
		case s := <-signals:
			// A terminal has sent these two to the command already.
			if s != syscall.SIGINT && s != syscall.SIGQUIT || !inForeground() {
				_ = cmd.Process.Signal(s) // It may have just ended.
			}
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// exitLike returns the command's status, or dies of the signal that ended it: a
// shell stops its script after Ctrl-C only if the program died of that.
func exitLike(ended syscall.WaitStatus) int {
	if !ended.Signaled() {
		return ended.ExitStatus()
	}
	switch s := ended.Signal(); s {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		if !signal.Ignored(s) && syscall.Kill(os.Getpid(), s) == nil {
			time.Sleep(time.Second) // Another thread may take the signal.
		}
	default: // Go would ignore the others, or print its stacks.
	}
	return exitSignalled + int(ended.Signal())
}
