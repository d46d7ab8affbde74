package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startServe runs gpuqsim serve in dir until the test ends, and returns the address that it printed.
func startServe(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "gpuqsim", append([]string{"serve"}, args...)...)
	var messages strings.Builder
	cmd.Dir, cmd.Stderr = dir, &messages
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it was killed
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("serve printed no address: %v\n%s", cmd.Wait(), &messages)
	}
	return strings.TrimSpace(address)
}

// A tab drives a page as a user does, with the mouse and the keyboard.
type tab struct {
	t         testing.TB
	ctx       context.Context
	downloads string
}

// openTab fails the test in the end if a script threw or opened a dialog.
func openTab(t testing.TB, address string) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findBrowser(t)), chromedp.WindowSize(1360, 900), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	var thrown sync.Map
	ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if e, ok := event.(*runtime.EventExceptionThrown); ok {
			thrown.Store(e.ExceptionDetails.Exception.Description, true)
		}
	}))
	t.Cleanup(func() {
		stop()
		for exception := range thrown.Range {
			t.Errorf("a script threw %s", exception)
		}
	})
	b := &tab{t: t, ctx: ctx, downloads: t.TempDir()}
	b.must(chromedp.Do(ctx))
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads})
	b.must(err)
	b.do(chromedp.EmulateViewport(1360, 900), chromedp.Navigate(address))
	return b
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// patience is far more than any step needs, even on a busy machine.
const patience = time.Minute

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, stop := context.WithTimeout(b.ctx, patience)
	defer stop()
	b.must(chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

func (b *tab) await(what string, holds func() bool) {
	b.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("waited in vain for %s; the page says:\n%s", what, b.text("body"))
		}
	}
}

// text returns what is visible of the elements that a selector picks.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector)
}

// sees waits until some text is in sight, and the page has nothing more to load.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(b.text(selector), text) && b.text("#status") == "" })
}

func byID(id string) chromedp.CSS { return chromedp.CSS(fmt.Sprintf("[id=%q]", id)) }

func (b *tab) click(id string) {
	b.t.Helper()
	b.do(chromedp.Click(byID(id)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// fillIn replaces the text of a field.
func (b *tab) fillIn(id, text string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(byID(id)), chromedp.Focus(byID(id)))
	evaluate[bool](b, "document.activeElement.select(), true")
	b.press(kb.Backspace + text)
}

func (b *tab) enter(id, text string) {
	b.t.Helper()
	b.fillIn(id, text+kb.Enter)
}

func (b *tab) choose(id, value string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(byID(id)))
	evaluate[bool](b, `Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event("change"))`, id, value)
}

func (b *tab) value(id string) string {
	return evaluate[string](b, "document.getElementById(%q).value", id)
}

// download clicks a button, and returns the path of the file that it saves.
func (b *tab) download(id, name string) string {
	b.t.Helper()
	path := filepath.Join(b.downloads, name)
	b.click(id)
	b.await(name, func() bool { _, err := os.Stat(path); return err == nil })
	return path
}

// look checks that the page fits a laptop and a phone. If GPUQSIM_SCREENSHOTS names a folder, it keeps pictures there.
func (b *tab) look(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1360} {
		b.do(chromedp.EmulateViewport(width, 900))
		b.await(fmt.Sprintf("%s to fit a width of %d", name, width), func() bool {
			return evaluate[bool](b, `document.documentElement.scrollWidth <= innerWidth &&
				[...document.querySelectorAll(".uplot")].every(e => Math.abs(e.clientWidth - e.parentElement.clientWidth) < 2)`)
		})
		if dir := os.Getenv("GPUQSIM_SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.must(err)
			b.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}
