package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const recordings = "../../experiments/accuracy/testdata"

func shell(t testing.TB, dir, command string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", command)
	var messages strings.Builder
	cmd.Dir, cmd.Stderr = dir, &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &messages)
	}
	return string(out)
}

func jsonOf[T any](t *testing.T, dir, command string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(shell(t, dir, command+" --format json")), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// agreesWithItsCommand runs the command that the page shows, and looks for all the page's text in what that prints.
func (b *tab) agreesWithItsCommand(dir string) {
	b.t.Helper()
	printed := strings.Join(strings.Fields(shell(b.t, dir, b.text("#command"))), " ")
	shown := evaluate[[]string](b, `[...document.querySelectorAll("#answer :is(h1, li, .scroll tr)")].filter(e => !e.closest("#jobs, #story")).map(e => e.innerText)`)
	if len(shown) < 5 {
		b.t.Errorf("the page shows only %q", shown)
	}
	for _, text := range shown {
		if text = strings.Join(strings.Fields(text), " "); !strings.Contains(printed, text) {
			b.t.Errorf("the page has %q, but %s prints:\n%s", text, b.text("#command"), printed)
		}
	}
}

func (b *tab) unzip(archive string) (dir string) {
	b.t.Helper()
	files, err := zip.OpenReader(archive)
	b.must(err)
	dir = b.t.TempDir()
	b.must(os.CopyFS(dir, files))
	b.must(files.Close())
	return dir
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWorkbenchComparesWhatIfsOnAnArgoExport(t *testing.T) {
	dir := recordings + "/argo/short-batch"
	b := openTab(t, startServe(t, dir, "workflows.json", "pods.json", "semaphore.yaml"))
	b.sees("h1", "8 jobs")
	b.agreesWithItsCommand(dir)
	b.look("argo-overview")

	b.click("tab-inputs")
	b.sees("#view", "trust is good")
	b.sees("#view", "workflows.json")
	b.look("argo-inputs")

	b.enter("set-lock.limit", "2")
	b.sees("h1", "what-if 1")
	b.enter("variant-name", "two slots")
	b.sees("h1", "two slots")
	b.click("target-1")
	b.enter("search", "lock.requeue")
	b.press("2s" + kb.Enter)
	b.sees("#answer", "what-if 1")
	b.agreesWithItsCommand(dir)
	for _, run := range jsonOf[struct {
		Runs []struct{ Summary metrics.Summary }
	}](t, dir, b.text("#command")).Runs {
		b.sees("#answer table", units.HumanSeconds(run.Summary.Wait.Mean))
	}
	b.look("argo-compare")

	// A bad value is told beside its field, and the rest stays.
	b.enter("set-lock.requeue", "soon")
	b.sees(`[id="set-lock.requeue-error"]`, "soon")
	if b.value("set-lock.requeue") != "soon" || !strings.Contains(b.text("#answer"), "two slots") || b.text("#banner") != "" {
		t.Errorf("after a bad value the page says:\n%s", b.text("body"))
	}
	b.look("argo-error")
	evaluate[bool](b, "history.back(), true")
	b.await("the value before", func() bool { return b.value("set-lock.requeue") == "2s" && b.text(".error") == "" })

	b.sees("#answer", "two slots")
	answer := b.text("#answer")
	b.do(chromedp.Reload())
	b.sees("#answer", answer)

	if page := readText(t, b.download("take-report", "report.html")); !strings.Contains(page, "two slots") || !strings.Contains(page, "<svg") {
		t.Errorf("the report lacks the variant or its charts")
	}
	manifest := readText(t, filepath.Join(b.unzip(b.download("take-apply", "apply.zip")), "apply/two-slots/semaphore.yaml"))
	if want := strings.Replace(readText(t, dir+"/semaphore.yaml"), `"1"`, `"2"`, 1); manifest != want {
		t.Errorf("the manifest is\n%s\nwant\n%s", manifest, want)
	}
	saved := jsonOf[metrics.Summary](t, b.unzip(b.download("take-scenario", "scenario.zip")), "gpuqsim run scenario/two-slots/scenario.yaml")
	b.sees("#answer table", units.HumanSeconds(saved.Wait.Mean))

	b.click("remove-variant")
	b.await("one what-if", func() bool { return !strings.Contains(b.text("#answer"), "what-if 1") })
	b.click("undo-lock.limit")
	b.sees("#view", "Change a setting")
}

func TestWorkbenchLooksIntoDroppedKueueFiles(t *testing.T) {
	dir, _ := filepath.Abs(recordings + "/kueue/random-mix-1")
	b := openTab(t, startServe(t, t.TempDir()))
	b.sees("#view", "Drop exports here")
	b.look("start")
	drag := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{dir + "/cluster.yaml", dir + "/jobs.csv"}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		_, err := chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 600, Y: 300, Data: drag})
		b.must(err)
	}
	b.sees("#knobs", "Quota of")
	b.agreesWithItsCommand(dir)
	summary := jsonOf[metrics.Summary](t, dir, b.text("#command"))
	b.sees("#period-figures", fmt.Sprintf("%v jobs submitted, mean wait %s", summary.Jobs.Total, units.HumanSeconds(summary.Wait.Mean)))

	queue := metrics.Labels(summary.ByQueue)[0]
	b.choose("queue", queue)
	b.sees("#period-figures", fmt.Sprintf("%v jobs submitted, mean wait %s", summary.ByQueue[queue].Jobs.Total, units.HumanSeconds(summary.ByQueue[queue].Wait.Mean)))
	b.choose("queue", "")
	b.sees("#period-figures", fmt.Sprintf("%v jobs", summary.Jobs.Total))

	whole := b.text("#period-figures")
	box := evaluate[[]float64](b, `(e => (e.scrollIntoView({block: "center"}), r => [r.x, r.y, r.width])(e.getBoundingClientRect()))(document.querySelector(".u-over"))`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, box[0]+box[2]/3, box[1]+40))
	b.await("values under the mouse", func() bool { return !strings.Contains(b.text(".u-value"), "–") })
	b.do(chromedp.DragAndDropXY(box[0]+box[2]/4, box[1]+40, box[0]+box[2]/2, box[1]+40, 4))
	for _, button := range []string{"later", "zoom-in", "earlier", "zoom-out", "whole-run"} {
		before := whole
		b.await("a part of the run", func() bool { whole = b.text("#period-figures"); return whole != before })
		b.click(button)
	}
	b.sees("#period-figures", fmt.Sprintf("%v jobs", summary.Jobs.Total))

	worst := b.text("#job-0")
	b.click("job-0")
	b.sees("#story", strings.SplitN(shell(t, dir, "gpuqsim explain cluster.yaml jobs.csv --job "+worst), "\n", 2)[0])
	b.look("kueue-overview")
	b.enter("job", "no such id")
	b.sees("#jobs", "No such job")
}

func TestWorkbenchSweepsAndPlans(t *testing.T) {
	b := openTab(t, startServe(t, t.TempDir()))
	b.do(chromedp.Click(chromedp.CSS(`a[href*="lock-baseline"]`)))
	b.sees("h1", "lock-baseline")
	b.choose("offered", "0")
	b.sees("#answer", "baseline")

	b.click("tab-sweep")
	b.enter("vary-0-values", "8..1:0")
	b.sees("#vary-error", "8..1:0")
	b.enter("vary-0-values", "1..4")
	b.sees("#command", "lock.limit=1..4")
	b.agreesWithItsCommand(".")
	b.look("sweep")

	b.click("tab-plan")
	b.enter("goals-0", "drian<=1m")
	b.sees("#goals-error", `did you mean "drain"`)
	b.enter("goals-0", "drain<=1m")
	b.sees("h1", "is the least that meets")
	b.agreesWithItsCommand(".")
	b.look("plan")
	b.click("keep-best")
	b.sees("#answer", "plan 1")

	// These runs would take minutes.
	b.click("tab-sweep")
	b.fillIn("vary-0", "seed"+kb.Tab+"1..400")
	b.click("vary-add")
	b.press("workload.demand" + kb.Tab + "300" + kb.Enter)
	b.await("progress", func() bool { return strings.Contains(b.text("#status"), "of 400 runs done") })
	b.click("cancel")
	b.sees("#banner", "Cancelled")
	b.click("tab-overview")
	b.sees("h1", "lock-baseline")
}

func TestWorkbenchChecksASlurmFolder(t *testing.T) {
	dir, _ := filepath.Abs(recordings + "/slurm/mix-a")
	site := writeFiles(t, map[string]string{"slurm.conf": readText(t, dir+"/slurm.conf"), "sacct.txt": readText(t, dir+"/sacct.txt")})
	b := openTab(t, startServe(t, t.TempDir()))
	b.do(chromedp.SetUploadFiles(byID("pick-folder"), []string{site}))
	b.sees("#knobs", "Backfill")
	b.click("tab-inputs")
	b.sees("#view", "trust is good")
	b.look("slurm-inputs")
	b.choose("set-scheduler.backfill", "none")
	b.sees("h1", "what-if 1")
	b.agreesWithItsCommand(filepath.Dir(site))
	b.look("slurm-compare")
	b.click("tab-overview")
	b.choose("shown", "what-if 1")
	b.sees("#command", "scheduler.backfill=none")
}

func TestWorkbenchAsksForWhatFilesLeaveOpen(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"jobs.csv":  "id,submit,duration,queue\n<img src=x onerror=thrown()>,03/04/2026 10:00,1h,<b>team</b>\nb,03/04/2026 10:05,1h,other\n",
		"notes.txt": "Nothing that a simulator reads.\n",
	})
	b := openTab(t, startServe(t, t.TempDir()))
	b.do(chromedp.SetUploadFiles(byID("pick-files"), []string{dir + "/notes.txt"}))
	b.sees("#banner", "notes.txt")
	b.click("other-files")
	b.do(chromedp.SetUploadFiles(byID("pick-files"), []string{dir + "/jobs.csv"}))
	b.sees("#banner", "03/04/2026")
	b.choose("set-workload.dates", "dmy")
	b.sees(".warnings", "nothing limits these jobs")
	b.enter("set-gpus", "1")
	b.sees("#period-figures", "2026-04-03")
	b.sees("#jobs", "<img src=x onerror=thrown()>\t<b>team</b>")
	b.sees("#jobs", "55 min")

	// From the keyboard alone: to the next field, a value, and Enter.
	b.click("target-0")
	b.press(kb.Tab + "2" + kb.Enter)
	b.sees("h1", "what-if 1")
	if focused := evaluate[string](b, "document.activeElement.id"); focused != "set-gpus" {
		t.Errorf("the focus went to %q", focused)
	}
}

func TestWorkbenchGuardsHoldInABrowser(t *testing.T) {
	dir := writeFiles(t, map[string]string{"given.csv": "id,submit,duration\na,0,1\n", "other.csv": "id,submit,duration\nsecret,0,1\n"})
	address := startServe(t, dir, "given.csv", "--gpus", "1")
	b := openTab(t, address)
	b.sees("h1", "1 job")
	b.enter("search", "workload.trace")
	b.press("other.csv" + kb.Enter)
	b.sees("body", "reads only the files that it was started with")

	b.click("other-files")
	upload := writeFiles(t, map[string]string{"mine.yaml": fmt.Sprintf("gpus: 1\ninclude: [%q]\n", filepath.Join(dir, "other.csv"))})
	b.do(chromedp.SetUploadFiles(byID("pick-files"), []string{upload + "/mine.yaml"}))
	b.sees("#banner", "mine.yaml:2")

	b.do(chromedp.Navigate(address + "#source=upload:gone"))
	b.sees("#banner", "drop them on the page again")
	b.do(chromedp.Navigate(strings.TrimSuffix(address, "/") + "x/"))
	b.sees("body", "token")

	// Another site's page gets nowhere, even with the token.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%sapi/inputs"><button id="send">Send</button></form>`, address)
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	ctx, stop := context.WithTimeout(b.ctx, patience)
	defer stop()
	_, err := chromedp.RunResponse(ctx, chromedp.Click(byID("send")))
	b.must(err)
	b.sees("body", "only its own page")
}

const philly = "../../../shared/traces/philly/philly.csv"

func TestWorkbenchPlansGrowthOnARealLog(t *testing.T) {
	if _, err := os.Stat(philly); err != nil {
		t.Skip("the Philly trace is not here")
	}
	b := openTab(t, startServe(t, ".", philly, "--gpus", "800"))
	b.sees("#period-figures", "82,247 jobs")
	b.look("philly-overview")
	b.enter("set-gpus", "880")
	b.sees("h1", "what-if 1")
	b.look("philly-compare")
	b.click("tab-plan")
	b.fillIn("months", "2")
	b.enter("growth", "8")
	b.sees("#growth-error", "8%")
	b.enter("growth", "8%")
	b.sees("#answer", "What to buy, and when")
	b.look("philly-growth")
}

// BenchmarkWorkbenchChange times a changed GPU count on Philly, from the key to the verdict on the screen.
func BenchmarkWorkbenchChange(bench *testing.B) {
	if _, err := os.Stat(philly); err != nil {
		bench.Skip("the Philly trace is not here")
	}
	b := openTab(bench, startServe(bench, ".", philly, "--gpus", "800"))
	b.sees("#period-figures", "82,247 jobs")
	for gpus := 801; bench.Loop(); gpus++ {
		b.enter("set-gpus", fmt.Sprint(gpus))
		b.sees("#command", fmt.Sprint("gpus=", gpus))
	}
}
