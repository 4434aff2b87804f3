package launcher

import (
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/checkout"
)

func TestRemoteAddresses(t *testing.T) {
	for want, addresses := range map[string][]string{
		"acme/web": {
			"https://github.com/acme/web", "https://GitHub.com/Acme/Web.git/", "https://x-access-token:hidden@github.com/acme/web.git",
			"https://hidden@www.github.com/acme/web", "ssh://git@github.com/acme/web.git", "ssh://git@ssh.github.com:443/acme/web",
			"git@github.com:acme/web.git", "org-1@github.com:/acme/web", "github.com:acme/web", "repoward::https://github.com/acme/web.git",
		},
		"": {
			"", "https://me:hidden@git.example/acme/web", "https://github.com@git.example/acme/web", "git@work-alias:acme/web", "../acme/web",
			"github.com/acme/web", "./github.com:acme/web", "file:///acme/web", "https://github.com/acme/web/more", "https://github.com/acme",
			"https://me:hidden%zz@github.com/acme/web", "/a folder/web",
		},
	} {
		for _, address := range addresses {
			got, err := soleRepository([]checkout.Remote{checkout.ParseRemote(address)}, "github.com")
			if got.String() != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hidden") {
				t.Errorf("%q: %q, %v", address, got, err)
			}
		}
	}
}
