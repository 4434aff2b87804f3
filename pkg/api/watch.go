package api

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// rewatchDelay keeps a daemon that ends each Watch at once from causing a busy loop.
	rewatchDelay = 100 * time.Millisecond
	// refusedDelay keeps an agent that has outlived its remote run from pestering the gateway.
	refusedDelay = 30 * time.Second
)

// KeepWatching holds a Watch stream open until ctx ends, across restarts of the daemon.
// That is how the daemon knows that an agent, with its memory, is still there.
func KeepWatching(ctx context.Context, daemon AgentServiceClient, workspace *Workspace, onUpdate func(toolsDigest string)) {
	for {
		stream, err := daemon.Watch(ctx, &WatchRequest{Workspace: workspace}, grpc.WaitForReady(true))
		for err == nil {
			var update *WatchResponse
			if update, err = stream.Recv(); err == nil {
				onUpdate(update.GetToolsDigest())
			}
		}
		delay := rewatchDelay
		if status.Code(err) == codes.Unauthenticated {
			delay = refusedDelay
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}
