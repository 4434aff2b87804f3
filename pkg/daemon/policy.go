package daemon

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/install"
	"github.com/repoward/repoward/pkg/notify"
	"github.com/repoward/repoward/pkg/policy"
)

func (d *Daemon) loadPolicy() (*policy.Policy, *notify.Webhook, error) {
	p, webhook, err := install.ReadPolicy(d.Paths)
	if p != nil {
		err = cmp.Or(install.CheckOwnUser(p), err, d.Secrets.checkCredentialPrivate(p))
	}
	return p, webhook, err
}

// nextPolicy is loadPolicy for a daemon that has one in force.
func (d *Daemon) nextPolicy() (*policy.Policy, *notify.Webhook, error) {
	old := d.guard.Policy()
	// A principal who could write the file could also take itself out of it.
	if err := install.CheckSeparation(old, d.Paths); err != nil {
		return nil, nil, err
	}
	p, webhook, err := d.loadPolicy()
	if err == nil && (p.GitHub.APIURL != old.GitHub.APIURL || p.GitHubAuth != old.GitHubAuth) {
		err = errors.New("a change of github.api_url or github_auth needs a restart of repowardd.\nUnder systemd, run: systemctl restart repowardd")
	}
	return p, webhook, err
}

// Reload puts the policy file in force. After an error, the old policy still is.
func (d *Daemon) Reload(by guard.Operator) (changed bool, err error) {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	old := d.guard.Policy()
	p, webhook, err := d.nextPolicy()
	if err == nil {
		err = d.guard.SetPolicy(by, p, d.Secrets.others(webhook)...)
	}
	if err != nil {
		d.guard.RecordRefusal(by, audit.ActionReload, "the old policy stays in force")
		d.Log.Error("cannot reload the policy", "error", err)
		return false, fmt.Errorf("%w\nThe old policy stays in force", err)
	}
	d.notifier.Use(webhook)
	d.passkeys.EndLapsedSessions()
	close(d.reloaded)
	d.reloaded = make(chan struct{})
	d.Log.Info("reloaded the policy", "policy", p.Hash[:12], "by", by.Name)
	return p.Hash != old.Hash, nil
}

func (d *Daemon) nextReload() <-chan struct{} {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	return d.reloaded
}
