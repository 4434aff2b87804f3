package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/install"
	"github.com/repoward/repoward/pkg/notify"
	"github.com/repoward/repoward/pkg/osaccess"
	"github.com/repoward/repoward/pkg/policy"
)

// The names of the secrets, in the environment and as systemd credentials.
const (
	TokenVariable    = install.TokenCredential
	AuditKeyVariable = "REPOWARD_AUDIT_HMAC_KEY"
	// AppKeyVariable names a file. The credential holds the key itself, and lacks the suffix.
	AppKeyVariable = install.AppKeyCredential + "_FILE"
)

// Secrets are what only the daemon may know.
type Secrets struct {
	Token      string
	AppKeyFile string
	AuditKey   string
	// credentialsDir is set if systemd supplied the GitHub credentials.
	credentialsDir string
}

// SecretsFromEnvironment takes each secret from its variable, or else from a systemd credential.
func SecretsFromEnvironment() (Secrets, error) {
	s := Secrets{
		Token: strings.TrimSpace(install.TrimSecret(os.Getenv(TokenVariable))), AppKeyFile: install.TrimSecret(os.Getenv(AppKeyVariable)),
		AuditKey: os.Getenv(AuditKeyVariable), // openLog trims it
	}
	dir := os.Getenv("CREDENTIALS_DIRECTORY")
	if dir == "" {
		return s, nil
	}
	if s.Token == "" && s.AppKeyFile == "" {
		s.credentialsDir = dir
	}
	for credential, into := range map[string]*string{TokenVariable: &s.Token, AuditKeyVariable: &s.AuditKey} {
		data, err := os.ReadFile(filepath.Join(dir, credential))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, fmt.Errorf("the credential %s: %w", credential, err)
		}
		if *into == "" {
			*into = install.TrimSecret(string(data))
		}
	}
	if _, err := os.Stat(filepath.Join(dir, install.AppKeyCredential)); err == nil && s.AppKeyFile == "" {
		s.AppKeyFile = filepath.Join(dir, install.AppKeyCredential)
	}
	return s, nil
}

// client uses the one credential that the policy names, and never the other.
func (s Secrets) client(p *policy.Policy) (*github.Client, error) {
	opts := github.Options{APIURL: p.GitHub.APIURL}
	switch auth := p.GitHubAuth; {
	case auth.Mode == policy.AuthToken && s.Token == "":
		return nil, fmt.Errorf("there is no GitHub token. Start the daemon with one: %s=... repowardd\nUnder systemd, put it in %s%[1]s, and run: systemctl restart repowardd", TokenVariable, install.CredentialStore)
	case auth.Mode == policy.AuthToken:
		opts.Token = s.Token
	case s.AppKeyFile == "":
		return nil, fmt.Errorf("github_auth.mode is app, but there is no key. Start the daemon with the App's: %s=FILE.pem repowardd\n"+
			"Under systemd, put it in %s%s, and run: systemctl restart repowardd", AppKeyVariable, install.CredentialStore, install.AppKeyCredential)
	default:
		key, err := os.ReadFile(s.AppKeyFile)
		if err != nil {
			// The path stays out, since people put the key itself into the variable.
			return nil, fmt.Errorf("cannot read the file that %s names: %w. It must be the path of the App's .pem file, readable by the daemon's user", AppKeyVariable, errors.Unwrap(err))
		}
		opts.App = &github.App{ClientID: auth.ClientID, InstallationID: auth.InstallationID, PrivateKey: key}
	}
	return github.New(opts)
}

// files returns where the GitHub credential is kept; none if it came as a variable.
func (s Secrets) files(mode policy.AuthMode) []string {
	switch {
	case s.credentialsDir != "":
		return []string{install.CredentialStore + install.CredentialFor(mode), filepath.Join(s.credentialsDir, install.CredentialFor(mode))}
	case mode == policy.AuthApp:
		return []string{s.AppKeyFile}
	}
	return nil
}

// checkCredentialPrivate refuses a GitHub credential in a file that others can read.
func (s Secrets) checkCredentialPrivate(p *policy.Policy) error {
	const fix = "Give it to the daemon's user (in " + install.CredentialStore + ", to root) and run: chmod 600 %[1]s\nIf an agent may have read it, also replace it on GitHub"
	for _, file := range s.files(p.GitHubAuth.Mode) {
		info, err := os.Stat(file)
		if err != nil || p.SingleUser { // a file that is needed and missing is reported on reading it
			continue
		}
		for _, who := range install.SeparatedUsers(p) {
			if reads, err := osaccess.Allows(who.User, osaccess.Read, file); err != nil {
				return fmt.Errorf("checking who can read %s: %w", file, err)
			} else if reads {
				return fmt.Errorf("%[2]s can read %[1]s, and so has the GitHub credential.\n"+fix, file, who.Name)
			}
		}
		// systemd chooses the mode of its own copies, and keeps them in a closed folder.
		if mode := info.Mode().Perm(); mode&0o007 != 0 && s.credentialsDir == "" {
			return fmt.Errorf("%s has mode %o, which opens the GitHub App's key to every user who can reach it.\n"+fix, file, mode)
		}
	}
	return nil
}

// others returns the secrets that the GitHub client may not know of. One too
// short to be a secret would only redact ordinary words.
func (s Secrets) others(webhook *notify.Webhook) []string {
	const shortest = 16
	var secrets []string
	for _, secret := range []string{s.Token, install.TrimSecret(s.AuditKey)} {
		if len(secret) >= shortest {
			secrets = append(secrets, secret)
		}
	}
	if webhook != nil {
		secrets = append(secrets, webhook.Secret())
	}
	return secrets
}
