package githelper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/name"
)

const connectTimeout = 10 * time.Second

// Daemon is a connection to the agent socket.
type Daemon struct {
	api.AgentServiceClient
	io.Closer
	// Host starts the URLs that the daemon serves, such as https://github.com.
	Host string
}

// Connect asks the daemon for its host, or says what is wrong and how to mend it.
func Connect(ctx context.Context, at api.Endpoint) (*Daemon, error) {
	conn, err := at.Dial(api.RunToken())
	if err != nil {
		return nil, err
	}
	host, err := askHost(ctx, conn, at)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Daemon{api.NewAgentServiceClient(conn), conn, host}, nil
}

func askHost(ctx context.Context, conn *grpc.ClientConn, at api.Endpoint) (string, error) {
	socket, timeout := at.Socket, connectTimeout
	if at.URL != "" {
		socket, timeout = at.URL, connectTimeout+2*api.RestartTime
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := at.Await(ctx, conn); err != nil && at.URL != "" {
		return "", err
	} else if err != nil {
		remedy := "Start repowardd, or name its agent socket with --socket or " + api.SocketVariable
		if errors.Is(err, api.ErrPermission) {
			remedy = "Let this OS user open the socket and the folders above it"
		}
		return "", fmt.Errorf("cannot reach repowardd at %s: %w. %s", socket, err, remedy)
	}
	reply, err := api.NewAgentServiceClient(conn).GitHost(ctx, &api.GitHostRequest{})
	if status.Code(err) == codes.Unimplemented {
		return "", fmt.Errorf("%s is not repowardd's agent socket, or that repowardd is too old to serve git", socket)
	} else if err != nil {
		return "", fmt.Errorf("the request to repowardd failed: %s", status.Convert(err).Message())
	}
	return reply.GetUrl(), nil
}

// repoAt returns the repository that a URL names.
func (d *Daemon) repoAt(url string) (name.Repo, error) {
	path, served := strings.CutPrefix(url, d.Host+"/")
	if !served {
		return name.Repo{}, fmt.Errorf("this repowardd serves %s, and not %q", d.Host, url)
	}
	repo, err := name.ParseRepo(strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
	if err != nil {
		return name.Repo{}, fmt.Errorf("%q names no repository: its path %w", url, err)
	}
	return repo, nil
}

// cutOff words the failure of a stream.
func cutOff(err error) error {
	cause := status.Convert(err).Message()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "it ended early"
	}
	return fmt.Errorf("the answer from repowardd was cut off (%s)", cause)
}

// ask sends one command of git's protocol, and returns the reply unless it is refused.
func (h *helper) ask(ctx context.Context, command []byte, forPush bool) (io.Reader, error) {
	stream, err := h.daemon.GitFetch(ctx, &api.GitFetchRequest{Target: h.target(api.InheritedWorkspace()), Command: command, ForPush: forPush})
	if err != nil {
		return nil, cutOff(err)
	}
	first, err := stream.Recv()
	switch result := first.GetResult(); {
	case err != nil:
		return nil, cutOff(err)
	case result == nil:
		return nil, errors.New("repowardd's answer has no decision")
	case result.GetIsError():
		return nil, refusal(result.GetText())
	case result.GetText() != "" && result.GetText() != h.notice:
		h.notice = result.GetText()
		h.say(h.notice)
	}
	return &replyReader{stream: stream, beforeWait: h.out.Flush}, nil
}

// replyReader reads the data of a GitFetch stream.
type replyReader struct {
	stream grpc.ServerStreamingClient[api.GitFetchResponse]
	// beforeWait passes on what has arrived, so that git shows progress as it is made.
	beforeWait func() error
	unread     []byte
}

func (r *replyReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.beforeWait(); err != nil {
			return 0, err
		}
		message, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.unread = message.GetData()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
