package gh

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func (s *session) authStatus() *cobra.Command {
	cmd := command("status", "Show what you may do, and how what you have read restricts that", 0)
	hostname := cmd.Flags().StringP("hostname", "h", "", "Fail unless the daemon serves this `host`")
	cmd.Flags().BoolP("active", "a", false, "Only the active account; there is no other")
	return running(cmd, func([]string) error {
		daemon, err := s.daemon()
		if err != nil {
			return err
		}
		served := repository{host: daemon.Host}
		if err := served.checkHost(*hostname); err != nil {
			return err
		}
		permissions, err := s.call("describe_permissions", object{})
		if err == nil {
			s.out.line(fmt.Sprintf("%s\n  ✓ Logged in to %[1]s through repowardd, which holds the credential\n\n%s", served.hostname(), inGhTerms.Replace(permissions.GetText())))
		}
		return err
	})
}

func authToken() *cobra.Command {
	cmd := command("token", "Fails: there is no token on this side", 0)
	cmd.Flags().StringP("hostname", "h", "", "The `host`")
	return running(cmd, func([]string) error {
		return errors.New("there is no token to show: repowardd holds the credential. `gh`, `gh api` and `git` work without one")
	})
}
