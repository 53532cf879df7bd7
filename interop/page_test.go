package interop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// rendered is what a browser makes of a report.
type rendered struct {
	Text     string
	Headings []string
	// Overflow is how much wider than the window the page is.
	Overflow int
	// Fetched counts requests and elements that could make one or run code, and Injected those made from a name.
	Fetched, Injected int
	Strips, Dots      int
}

const inspectPage = `({
	Text: document.body.innerText,
	Headings: [...document.querySelectorAll("h1, h2")].map(h => h.innerText),
	Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
	Fetched: performance.getEntriesByType("resource").length + document.querySelectorAll("script, [src], [href^=http]").length,
	Injected: document.querySelectorAll("marquee").length,
	Strips: [...document.querySelectorAll(".strips svg")].filter(s => s.getBoundingClientRect().height > 5).length,
	Dots: document.querySelectorAll(".plot circle").length,
})`

func openBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(peer(t, "FLOORPLAN_CHROMIUM")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser() })
	return ctx
}

// TestReportInChromium saves its screenshots in $FLOORPLAN_SCREENSHOTS, if that names a folder.
func TestReportInChromium(t *testing.T) {
	dir := t.TempDir()
	table, log, report := filepath.Join(dir, "orders.parquet"), filepath.Join(dir, "log.sql"), filepath.Join(dir, "report.html")
	openDuck(t).exec(`COPY (SELECT (hash(i) %% 5000)::INT AS "<marquee>id", 'secret' || hash(i + 1) %% 50 AS shop, i AS amount
		FROM range(100000) t(i)) TO '%s' (ROW_GROUP_SIZE 2048)`, table)
	var queries strings.Builder
	for i := range 60 {
		fmt.Fprintf(&queries, "SELECT sum(amount) FROM orders WHERE \"<marquee>id\" = %d; -- secret\n", i*83)
		fmt.Fprintf(&queries, "SELECT sum(amount) FROM orders WHERE shop = 'secret%d';\n", i%50)
	}
	if err := os.WriteFile(log, []byte(queries.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	floorplan(t, "advise", table, "--queries", log, "--row-group-rows", "2048", "--log-days", "1", "--appended-per-day", "10kB", "--html", report)
	if source, err := os.ReadFile(report); err != nil || strings.Contains(string(source), "secret") {
		t.Fatalf("the page holds a constant, or is missing: %v", err)
	}

	browser := openBrowser(t)
	for name, width := range map[string]int64{"desktop": 1280, "phone": 360} {
		if err := chromedp.Do(browser, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+report)); err != nil {
			t.Fatal(err)
		}
		page, err := chromedp.Run(browser, chromedp.Evaluate[rendered](inspectPage))
		if err != nil {
			t.Fatal(err)
		}
		sections := []string{"What each query shape reads", "Ranking", "How it was decided", "Payoff and rent"}
		if len(page.Headings) == 0 || !strings.HasPrefix(page.Headings[0], "Use ") || !slices.Equal(page.Headings[1:], sections) {
			t.Errorf("%s: the headings are %q", name, page.Headings)
		}
		if !strings.Contains(page.Text, `"<marquee>id" = ?`) || !strings.Contains(page.Text, "break-even") {
			t.Errorf("%s: the text is %s", name, page.Text)
		}
		if page.Text = ""; page.Overflow > 0 || page.Fetched > 0 || page.Injected > 0 || page.Strips != 4 || page.Dots != 4 {
			t.Errorf("%s: %+v", name, page)
		}
		if folder := os.Getenv("FLOORPLAN_SCREENSHOTS"); folder != "" {
			png, err := chromedp.Run(browser, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(folder, name+".png"), png, 0o666)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}
