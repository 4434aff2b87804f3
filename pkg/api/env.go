package api

import (
	"cmp"
	"os"
	"strings"

	"github.com/repoward/repoward/pkg/layout"
)

// The environment variables of an agent's programs.
const (
	// SocketVariable holds the path of the agent socket.
	SocketVariable = "REPOWARD_SOCKET"
	// URLVariable holds the gateway's URL, in a remote job. It outranks SocketVariable.
	URLVariable = "REPOWARD_URL"
	// RunTokenVariable holds a run's token.
	RunTokenVariable = "REPOWARD_RUN_TOKEN"
)

// AgentSocket returns the socket for a program that was given no --socket and no URL.
func AgentSocket() string { return cmp.Or(os.Getenv(SocketVariable), layout.Default().AgentSocket) }

// RunToken returns the token in RunTokenVariable, less a byte order mark and white space.
func RunToken() string { return strings.Trim(os.Getenv(RunTokenVariable), "\ufeff \t\r\n") }
