// Package viewer_test drives the viewer and the report in headless Chromium.
package viewer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/loopscope/loopscope/e2e/internal/harness"
	"github.com/loopscope/loopscope/internal/testenv"
)

// browser is one tab. Whatever the page writes to its console fails the test.
type browser struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	console  []string
	expected []string
}

func startBrowser(t testing.TB) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1400, 1000),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(harness.Patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}

	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// "debug" is where the browser remarks that a busy machine made a frame slow.
			if message.Type != "debug" {
				b.mu.Lock()
				b.console = append(b.console, message.Text)
				b.mu.Unlock()
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		listening.Wait()
		for _, text := range b.console {
			if !slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("in the console: %s", text)
			}
		}
	})
	return b
}

// expectInConsole allows the messages that contain some text.
func (b *browser) expectInConsole(text string) { b.expected = append(b.expected, text) }

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	harness.Must(b.t, chromedp.Do(b.ctx, actions...))
}

// evaluate runs a JavaScript expression, in which each %s is an argument as JSON.
func evaluate[T any](b *browser, expression string, arguments ...any) T {
	b.t.Helper()
	for i, argument := range arguments {
		encoded, err := json.Marshal(argument)
		harness.Must(b.t, err)
		arguments[i] = encoded
	}
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, arguments...), chromedp.EvalAwaitPromise))
	harness.Must(b.t, err)
	return result
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	// A page that outlived its server would report that in the console.
	b.t.Cleanup(func() { b.do(chromedp.Navigate("about:blank")) })
}

// visit goes to another view of the page that is open.
func (b *browser) visit(path string) {
	b.t.Helper()
	evaluate[string](b, `location.hash = %s`, path)
}

// until waits for a JavaScript expression to be true.
func (b *browser) until(expression string, arguments ...any) {
	b.t.Helper()
	if !harness.Within(harness.Patience, func() bool { return evaluate[bool](b, "Boolean("+expression+")", slices.Clone(arguments)...) }) {
		b.t.Fatalf("gave up waiting for %s with %q; the page says:\n%s", expression, arguments, b.text("body"))
	}
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%s)?.innerText ?? ''`, selector)
}

// see waits until an element that matches shows some text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.innerText.includes(%s))`, selector, text)
}

// click waits for an element with some text and clicks it, in one step, as a live table's rows move.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%s)].some((e) => e.innerText.includes(%s) && (e.click(), true))`, selector, text)
}

func (b *browser) press(selector, keys string) {
	b.t.Helper()
	b.until(`(document.querySelector(%[1]s)?.focus(), document.activeElement.matches(%[1]s))`, selector)
	b.do(chromedp.KeyEvent(keys))
}

// seePainted waits until a canvas has a good patch of one of the theme's colours.
func (b *browser) seePainted(selector, color string) {
	b.t.Helper()
	b.until(`((canvas, name) => {
		if (!canvas?.width) return false;
		const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d', { willReadFrequently: true });
		pen.drawImage(canvas, 0, 0);
		pen.fillStyle = getComputedStyle(canvas).getPropertyValue('--' + name);
		pen.fillRect(0, 0, 1, 1);
		const pixels = new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		return pixels.filter((pixel) => pixel === pixels[0]).length > 5000;
	})(document.querySelector(%s), %s)`, selector, color)
}
