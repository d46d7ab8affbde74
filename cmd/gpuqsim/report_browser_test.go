package main

import (
	"bytes"
	"context"
	_ "embed" // for the page that inspects a report
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

//go:embed testdata/inspect.html
var inspectPage string

// awkwardNames would run, or break the page, wherever they were not kept as text.
var awkwardNames = []string{
	"<script>alert(1)</script>", "=1+1", "</svg><img src=x onerror=alert(1)>", `"'&amp;]]><!--`,
	"研究チーム", "очередь", strings.Repeat("a-very-long-name-", 12),
}

// pageView is what testdata/inspect.html finds in a report at one width.
type pageView struct {
	Width, ScrollWidth, Charts int
	SmallestText               float64
	Tags, Headings             []string
	Cells, ChartTexts          []string
	Clipped, Overlapping       []string
}

func TestReportInABrowser(t *testing.T) {
	browser := findBrowser(t)
	dir := t.TempDir()
	rows := [][]string{{"id", "submit", "duration", "queue"}}
	for i, name := range awkwardNames {
		rows = append(rows, []string{name, fmt.Sprint(60 * i), "1h", name})
	}
	var trace bytes.Buffer
	if err := csv.NewWriter(&trace).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	input, out := filepath.Join(dir, "jobs.csv"), filepath.Join(dir, "out")
	if err := os.WriteFile(input, trace.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	var messages bytes.Buffer
	if execute([]string{"run", input, "--gpus", "2", "--set", "name=<script>", "--out", out}, io.Discard, &messages) != exitDone {
		t.Fatal(messages.String())
	}
	views := inspect(t, browser, filepath.Join(out, "report.html"))
	if len(views) != 2 {
		t.Fatalf("the browser reported %d views, want a phone's and a desktop's", len(views))
	}
	for _, view := range views {
		t.Run(fmt.Sprint(view.Width), view.check)
	}
}

func (v pageView) check(t *testing.T) {
	allowed := strings.Fields(`html head meta title style body main section footer h1 h2 p ul li pre code div
		table thead tbody tr th td wbr small figure svg desc g path text`)
	for _, tag := range v.Tags {
		if !slices.Contains(allowed, tag) {
			t.Errorf("the page has a <%s> element", tag)
		}
	}
	findings := slices.Index(v.Headings, "Findings")
	if findings < 1 || !strings.HasPrefix(v.Headings[0], "<script>: 7 jobs drain") ||
		slices.Index(v.Headings, "By queue") < findings || v.Headings[len(v.Headings)-1] != "Inputs" {
		t.Errorf("headings are %q, want the answer, findings, tables and inputs in that order", v.Headings)
	}
	for _, name := range awkwardNames {
		if !slices.Contains(v.Cells, name) {
			t.Errorf("no table cell reads %q", name)
		}
	}
	for _, name := range []string{"<script>alert(1)</script>", "=1+1", "研究チーム"} {
		if !slices.Contains(v.ChartTexts, name) {
			t.Errorf("no chart shows %q", name)
		}
	}
	if v.Charts != 5 || v.SmallestText < 10 {
		t.Errorf("%d charts are visible with text down to %.1f px, want 5 and at least 10 px", v.Charts, v.SmallestText)
	}
	if v.ScrollWidth > v.Width {
		t.Errorf("the page is %d px wide", v.ScrollWidth)
	}
	if len(v.Clipped)+len(v.Overlapping) > 0 {
		t.Errorf("text outside its chart: %q; on top of other text: %q", v.Clipped, v.Overlapping)
	}
}

func findBrowser(t testing.TB) string {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("GPUQSIM_REQUIRE_TOOLS") == "1" {
		t.Fatal("chromium is not on PATH")
	}
	t.Skip("chromium is not on PATH")
	return ""
}

// inspect serves the report alone on loopback, so that it cannot use any other file.
func inspect(t *testing.T, browser, report string) (views []pageView) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, inspectPage)
		case "/report.html":
			http.ServeFile(w, r, report)
		case "/favicon.ico":
		default:
			t.Errorf("the report asked for %s", r.URL)
		}
	}))
	defer server.Close()
	// Not t.TempDir: the browser's helpers may still write here as it exits.
	profile, err := os.MkdirTemp("", "gpuqsim-browser")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(profile) }()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, browser, append(args, server.URL)...)
	cmd.Stderr, cmd.WaitDelay = &messages, 10*time.Second
	dom, err := cmd.Output()
	found := regexp.MustCompile(`<output>(.+)</output>`).FindSubmatch(dom)
	if found == nil {
		t.Fatalf("the browser gave no result (%v):\n%s", err, messages.String())
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &views); err != nil {
		t.Fatal(err)
	}
	return views
}
