// Package page tests the approval page of the built programs, in Chromium.
package page

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"github.com/repoward/repoward/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// browser is one person's Chromium, the size of a phone, with an authenticator that always says yes.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("REPOWARD_BROWSER") != "1" {
		t.Skip("there is no chromium on the PATH")
	}
	must(t, err)
	rig.Program(t, "repowardd") // so that building does not count against the browser's time
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it does not start as root otherwise
		chromedp.Flag("disable-lcd-text", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &browser{t, ctx}
	b.resize(390, 844, "light")
	_, err = chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{})
	must(t, err)
	_, err = chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}})
	must(t, err)
	b.forbidScriptErrors()
	return b
}

// forbidScriptErrors fails the test on an uncaught exception, or on anything that the page's own CSP blocks.
func (b *browser) forbidScriptErrors() {
	ctx, cancel := context.WithCancel(b.ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.IsException() || strings.Contains(message.Text, "Content Security Policy")) {
				b.t.Errorf("the browser reports: %s", message)
			}
		}
	}()
	b.t.Cleanup(func() { cancel(); <-done })
}

func (b *browser) resize(width, height int64, scheme string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, height, chromedp.EmulateMobile)))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	must(b.t, err)
}

// open does not wait, since the page may go elsewhere by itself.
func (b *browser) open(url string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.Navigate("about:blank")))
	evaluate[bool](b, fmt.Sprintf("location.href = %q, true", url))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

// await outlasts reloads, during which a script fails.
func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+condition+`)`)); holds {
			return
		}
	}
	b.t.Fatalf("%s never came true. The page says:\n%.3000s", condition, evaluate[string](b, "document.body.innerText"))
}

// sees waits until the page shows each text.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// press clicks the last visible button or link with these words, where a person would.
func (b *browser) press(words string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("button, a")].findLast((e) => e.checkVisibility() && e.innerText.includes(%q))`, words)
	b.await(find)
	at := evaluate[[2]float64](b, `{ const e = `+find+`; e.scrollIntoViewIfNeeded(); const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`)
	must(b.t, chromedp.Do(b.ctx, chromedp.MouseClickXY(at[0], at[1])))
}

func (b *browser) screenshot() []byte {
	b.t.Helper()
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	must(b.t, err)
	return image
}
