// Repoward is the agent's command line. It sends git and gh through repowardd.
// Under the names git-remote-repoward and gh, it acts as those.
package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/repoward/repoward/pkg/agentcli"
	"github.com/repoward/repoward/pkg/gh"
	"github.com/repoward/repoward/pkg/githelper"
)

func main() {
	// It only relays. More threads would cost memory and wake-ups.
	runtime.GOMAXPROCS(1)
	args := os.Args[1:]
	switch filepath.Base(os.Args[0]) {
	case githelper.Program:
		os.Exit(githelper.Main(context.Background(), args, os.Stdin, os.Stdout, os.Stderr))
	case gh.Program:
		args = append([]string{gh.Program}, args...)
	}
	os.Exit(agentcli.Main(context.Background(), args, os.Stdout, os.Stderr))
}
