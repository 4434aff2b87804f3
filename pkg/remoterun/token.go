package remoterun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/repoward/repoward/pkg/api"
)

const (
	requestURLVariable   = "ACTIONS_ID_TOKEN_REQUEST_URL"
	requestTokenVariable = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// identityToken asks GitHub for the job's token. The audience is the URL that it is sent to, so no other service can use it here.
func identityToken(ctx context.Context, audience string) (string, error) {
	const attempts, pause = 3, 500 * time.Millisecond
	if os.Getenv(requestURLVariable) == "" && api.RunToken() != "" {
		return "", errors.New("this is inside a run already, and a job gets only one. Run the command by itself")
	} else if os.Getenv(requestURLVariable) == "" || os.Getenv(requestTokenVariable) == "" {
		return "", fmt.Errorf("%s and %s are not both set. Run this in a GitHub Actions job, and give that the permission \"id-token: write\"", requestURLVariable, requestTokenVariable)
	}
	address, err := api.ParseWebURL(os.Getenv(requestURLVariable))
	if err != nil {
		return "", fmt.Errorf("%s %w", requestURLVariable, err)
	}
	query := address.Query()
	query.Set("audience", audience)
	address.RawQuery = query.Encode()
	for attempt := 1; ; attempt++ {
		token, transient, err := askForToken(ctx, address.String())
		if err == nil {
			return token, nil
		} else if !transient || attempt == attempts {
			return "", fmt.Errorf("cannot get the job's identity token: %w", err)
		}
		time.Sleep(pause)
	}
}

func askForToken(ctx context.Context, address string) (token string, transient bool, err error) {
	const timeout, maxBytes = 20 * time.Second, 64 << 10
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", false, err
	}
	req.Header.Set("Authorization", "Bearer "+os.Getenv(requestTokenVariable))
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req) // which follows no redirect
	if err != nil {
		return "", true, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", resp.StatusCode >= http.StatusInternalServerError, fmt.Errorf("GitHub answered with status %d", resp.StatusCode)
	}
	var answer struct{ Value string }
	if json.NewDecoder(io.LimitReader(resp.Body, maxBytes)).Decode(&answer) != nil || answer.Value == "" {
		return "", false, errors.New("GitHub's answer has no token")
	}
	return answer.Value, false, nil
}
