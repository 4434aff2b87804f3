package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/net/netutil"

	"github.com/repoward/repoward/pkg/metrics"
	"github.com/repoward/repoward/pkg/notify"
	"github.com/repoward/repoward/pkg/state"
)

// What the daemon tells the outside: the webhook and Prometheus.

const (
	// maxScrapers keeps the metrics port from using up the file descriptors that calls need.
	maxScrapers   = 32
	scrapeTimeout = 10 * time.Second
)

func (d *Daemon) startReporting(webhook *notify.Webhook) error {
	d.metrics = metrics.New(metrics.Sources{Quota: d.github.Quota, Pending: func() (int, error) {
		pending, err := d.guard.Approvals(false)
		return len(pending), err
	}})
	host, _ := os.Hostname()
	d.notifier = notify.Start(notify.Options{Host: cmp.Or(host, "its host"), Log: d.Log, Count: d.metrics.Notified})
	d.notifier.Use(webhook)
	if d.Metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", d.Metrics)
	if err != nil {
		return fmt.Errorf("--metrics takes a free address such as 127.0.0.1:9477: %w", err)
	}
	d.Metrics = listener.Addr().String()
	d.scrapes = &http.Server{
		Handler: d.metrics.Handler(), ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	d.background.Go(func() {
		if err := d.scrapes.Serve(netutil.LimitListener(listener, maxScrapers)); !errors.Is(err, http.ErrServerClosed) {
			d.Log.Error("cannot serve metrics", "error", err)
		}
	})
	d.Log.Info("metrics are up", "url", "http://"+d.Metrics+"/metrics")
	return nil
}

// stopReporting needs every call to have ended.
func (d *Daemon) stopReporting() {
	if d.scrapes != nil {
		d.scrapes.Close()
	}
	if d.notifier != nil {
		d.notifier.Close()
	}
}

func (d *Daemon) announceEnd(held state.Approval) {
	d.notifier.Ended(held, d.guard.PageOf(held.ID))
}

func (d *Daemon) announce(held state.Approval) {
	d.notifier.Held(held, d.guard.PageOf(held.ID))
	d.Log.Info("held a call", "approval", held.ID, "principal", held.Principal, "tool", held.Tool, "rule", held.Reasons[0].Rule)
}
