package launcher

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/repoward/repoward/pkg/name"
)

// event is what caused a GitHub Actions job. It is zero if that was not a thread.
type event struct {
	thread thread
	sender string
}

// TakeEvent fills in the trigger and the actor, where the flags leave them out.
func (f *Flags) TakeEvent() error {
	if f.trigger != "" && f.actor != "" {
		return nil
	}
	cause, err := readEvent(os.Getenv("GITHUB_EVENT_NAME"), os.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return fmt.Errorf("cannot read the GitHub Actions event: %w\nPass --trigger and --actor, or unset GITHUB_EVENT_PATH and GITHUB_EVENT_NAME", err)
	}
	if cause == (event{}) {
		return nil
	}
	f.trigger = cmp.Or(f.trigger, cause.thread.String())
	// A trusted sender lifts the untrusted label, and vouches for no other thread.
	if trigger, _ := parseThread(f.trigger); trigger == cause.thread {
		f.actor = cmp.Or(f.actor, cause.sender)
	}
	return nil
}

// TakeJobEvent is TakeEvent for a remote job, whose actor is its identity token's.
// It reports whether the event happened on another thread than the trigger.
func (f *Flags) TakeJobEvent() (elsewhere bool, err error) {
	cause, err := readEvent(os.Getenv("GITHUB_EVENT_NAME"), os.Getenv("GITHUB_EVENT_PATH"))
	if f.actor = ""; err != nil {
		return false, fmt.Errorf("cannot read the GitHub Actions event: %w", err)
	} else if cause == (event{}) {
		return false, nil
	}
	f.trigger = cmp.Or(f.trigger, cause.thread.String())
	trigger, _ := parseThread(f.trigger)
	return trigger != cause.thread, nil
}

func readEvent(kind, file string) (event, error) {
	onThread := name.IsThreadEvent(kind)
	switch {
	case file == "" && !onThread:
		return event{}, nil
	case file == "" || kind == "":
		return event{}, errors.New("only one of GITHUB_EVENT_PATH and GITHUB_EVENT_NAME is set")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return event{}, err
	}
	var payload struct {
		Issue       struct{ Number uint64 } `json:"issue"`
		PullRequest struct{ Number uint64 } `json:"pull_request"`
		Repository  struct {
			FullName string `json:"full_name"`
		} `json:"repository"`
		Sender struct{ Login string } `json:"sender"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &payload); err != nil {
		return event{}, fmt.Errorf("%s is not an event in JSON: %w", file, err)
	}
	if !onThread {
		return event{}, nil
	}
	repo, err := name.ParseRepo(payload.Repository.FullName)
	number := cmp.Or(payload.Issue.Number, payload.PullRequest.Number)
	if err != nil || number == 0 {
		return event{}, fmt.Errorf("%s lacks the repository or the number that every %s event has", file, kind)
	}
	return event{thread{repo, number}, payload.Sender.Login}, nil
}
