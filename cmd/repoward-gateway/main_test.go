package main

import (
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/layout"
)

func TestBadFlagsNameTheirCause(t *testing.T) {
	t.Setenv(layout.HomeVariable, t.TempDir())
	for line, want := range map[string]struct {
		status int
		says   string
	}{
		"--help":                           {0, "Usage:"},
		"":                                 {2, "--listen is needed"},
		"serve":                            {2, `unexpected argument "serve"`},
		"--listen 127.0.0.1:0 --tls-key k": {2, "go together"},
		"--listen 127.0.0.1:0 --tls-key k --tls-cert c": {1, "cannot use the certificate c"},
		"--listen 127.0.0.1:0 --admin-socket=":          {1, "--admin-socket"},
		"--listen https://localhost":                    {1, "is a URL"},
		"--listen 127.0.0.1":                            {1, "missing port"},
	} {
		var out strings.Builder
		if status := run(t.Context(), strings.Fields(line), &out, &out); status != want.status || !strings.Contains(out.String(), want.says) {
			t.Errorf("%q exited with %d and said %q, want %v", line, status, &out, want)
		}
	}
}
