package gh

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
)

// onceValue is a flag of which a second value would be lost.
type onceValue struct{ into *string }

func (*onceValue) Type() string     { return "string" }
func (v *onceValue) String() string { return *v.into }

func (v *onceValue) Set(value string) error {
	if *v.into != "" && *v.into != value {
		return errors.New("a command works on one repository; run it once for each")
	}
	*v.into = value
	return nil
}

// choice is a flag with a few values.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, short, about, initial string, allowed ...string) *string {
	c := &choice{initial, allowed}
	cmd.Flags().VarP(c, name, short, fmt.Sprintf("%s: {%s}", about, strings.Join(allowed, "|")))
	return &c.value
}

func (*choice) Type() string     { return "string" }
func (c *choice) String() string { return c.value }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return fmt.Errorf("valid values are {%s}", strings.Join(c.allowed, "|"))
	}
	return nil
}

// bodyFlags adds --body and --body-file. The function returns nil if neither was given.
func (s *session) bodyFlags(cmd *cobra.Command) func() (*string, error) {
	body := cmd.Flags().StringP("body", "b", "", "The body's `text`")
	file := cmd.Flags().StringP("body-file", "F", "", "Read the body from a `file`, or with - from standard input")
	return func() (*string, error) {
		switch inline, fromFile := cmd.Flags().Changed("body"), cmd.Flags().Changed("body-file"); {
		case inline && fromFile:
			return nil, errors.New("specify only one of `--body` or `--body-file`")
		case fromFile:
			text, err := s.readFile(*file)
			return &text, err
		case inline:
			return body, nil
		}
		return nil, nil
	}
}

// readFile reads text from a file, or for "-" from standard input.
func (s *session) readFile(path string) (string, error) {
	from := s.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, api.MaxArgumentBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > api.MaxArgumentBytes:
		return "", fmt.Errorf("%s has more than %d bytes", path, api.MaxArgumentBytes)
	case !utf8.Valid(text):
		return "", fmt.Errorf("%s is not UTF-8 text", path)
	}
	return string(text), nil
}
