package remoterun

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
)

const (
	// retryFor outlasts a restart of the gateway or the daemon, and callTimeout the daemon's own.
	retryFor    = 30 * time.Second
	callTimeout = 55 * time.Second
)

// retry repeats a call that was cut off or put off, and reports whether one was cut off. Neither call can take effect twice.
func retry(ctx context.Context, call func(context.Context) error) (cutOff bool, err error) {
	for end := time.Now().Add(retryFor); ; time.Sleep(200*time.Millisecond + rand.N(time.Second)) {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		err = call(attempt)
		cancel()
		code := status.Code(err)
		lost := code == codes.Unavailable || code == codes.Internal || code == codes.DeadlineExceeded
		if cutOff = cutOff || lost; !lost && code != codes.ResourceExhausted || time.Now().After(end) {
			return cutOff, err
		}
	}
}

func start(ctx context.Context, gateway *url.URL, request *api.StartJobRequest) (started *api.StartJobResponse, err error) {
	conn, err := api.DialGateway(gateway, "")
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := (api.Endpoint{URL: gateway.String()}).Await(ctx, conn); err != nil {
		return nil, err
	}
	cutOff, err := retry(ctx, func(ctx context.Context) (err error) {
		started, err = api.NewJobServiceClient(conn).StartJob(ctx, request)
		return err
	})
	switch failure := status.Convert(err); {
	case err == nil:
		return started, nil
	case failure.Code() == codes.Unimplemented:
		return nil, fmt.Errorf("%s is not repoward's gateway, or a proxy does not pass gRPC to it", gateway)
	case cutOff:
		return nil, fmt.Errorf("%s\nThe command was not started. An answer was lost, so the job's one run may have been used up; re-run the job", failure.Message())
	default:
		return nil, errors.New(failure.Message())
	}
}

// finish ends the run, and says what it left held.
func (j *job) finish(ctx context.Context, started *api.StartJobResponse) error {
	conn, err := api.DialGateway(j.gateway, started.GetToken())
	if err != nil {
		return err
	}
	defer conn.Close()
	var ended *api.EndJobResponse
	_, err = retry(ctx, func(ctx context.Context) (err error) {
		ended, err = api.NewJobServiceClient(conn).EndJob(ctx, &api.EndJobRequest{})
		return err
	})
	switch id := started.GetRunId(); status.Code(err) {
	case codes.OK:
		j.report(id, ended)
	case codes.Unauthenticated:
		j.say("%s had already expired or been ended. Any calls that it left held are at %s", id, j.gateway)
		j.addToSummary(fmt.Sprintf("The run ended early. Any calls that it left held are at <%s>.\n", j.gateway))
	default:
		j.addToSummary(fmt.Sprintf("The run could not be ended. Any calls that it left held are at <%s>.\n", j.gateway))
		return fmt.Errorf("cannot end %s: %s\nIts token works until it expires. An operator can end it with: repowardctl run end %[1]s", id, status.Convert(err).Message())
	}
	return nil
}
