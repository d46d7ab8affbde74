package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func manualPages() []string {
	pages, _ := filepath.Glob("../../docs/*.md")
	return append(pages, "../../README.md", "../../CONTRIBUTING.md")
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	shown := regexp.MustCompile("(?s)```console\n\\$ gpuqsim ([^\n]*)\n(.*?)```").FindStringSubmatch(readText(t, "../../README.md"))
	if shown == nil {
		t.Fatal("the README shows no output")
	}
	var stdout bytes.Buffer
	execute(strings.Fields(shown[1]), &stdout, io.Discard)
	wantExcerpts(t, shown[1], stdout.String(), shown[2])
}

// wantExcerpts looks in a command's output for each part of a quotation that "..." divides.
func wantExcerpts(t *testing.T, command, output, quoted string) {
	t.Helper()
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for excerpt := range strings.SplitSeq(quoted, "...\n") {
		if !strings.Contains(words(output), words(excerpt)) {
			t.Errorf("%s\ndoes not print\n%s\nbut\n%s", command, excerpt, output)
		}
	}
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	headings, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for _, page := range manualPages() {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(readText(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.ContainsFunc(headings.FindAllStringSubmatch(readText(t, target), -1), func(heading []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, link[2])
			}
		}
	}
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// needsMore matches the commands that need a cluster or a card, run until they are stopped, or call other programs.
	needsMore = regexp.MustCompile(`^gpuqsim (serve|collect|validate|matmul|merge)\b|--emit|--via|\$| \| `)
	// inputFile matches a file that a command reads, as opposed to one after --save, --out or >.
	inputFile = regexp.MustCompile(`(--save |--out |> )?\b([\w/-]+\.(?:csv|txt|json|jsonl|yaml|conf|swf|xlsx|parquet|log)\b(?:\.gz)?|\w+/(?: |$))`)
)

// monthOfSacct lists March 2026 on four nodes of four GPUs, with jobs still running and pending at its end.
func monthOfSacct() string {
	var text strings.Builder
	text.WriteString("JobID|User|Account|Partition|Submit|Start|End|Timelimit|State|ReqTRES|NodeList\n")
	first := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	const jobs, nodes, burst = 960, 4, 8
	submitOf := func(job int) time.Time { return first.Add(time.Duration(job/burst) * 6 * time.Hour) }
	stamp := func(at time.Time) string {
		if at.After(submitOf(jobs - 1)) {
			return "Unknown"
		}
		return at.Format("2006-01-02T15:04:05")
	}
	free := slices.Repeat([]time.Time{first}, nodes)
	for job := range jobs {
		node := slices.Index(free, slices.MinFunc(free, time.Time.Compare))
		start := slices.MaxFunc([]time.Time{submitOf(job), free[node]}, time.Time.Compare)
		free[node] = start.Add(time.Duration(20+job*37%200) * time.Minute)
		state := "COMPLETED"
		if stamp(start) == "Unknown" {
			state = "PENDING"
		} else if stamp(free[node]) == "Unknown" {
			state = "RUNNING"
		}
		fmt.Fprintf(&text, "%d|u%d|a%d|gpu|%s|%s|%s|04:00:00|%s|cpu=8,gres/gpu=4,mem=8G,node=1|n%d\n",
			job+1, job%5, job%2, stamp(submitOf(job)), stamp(start), stamp(free[node]), state, node+1)
	}
	return text.String()
}

// standIns returns a folder with a file of each name that the manual uses for the reader's own.
func standIns(t *testing.T) string {
	t.Helper()
	files := map[string]string{"jobs.csv": shell(t, ".", "gpuqsim import example:quota-split"), "sacct.txt": monthOfSacct()}
	for name, path := range map[string]string{
		"workflows.json": "../../docs/tutorial/workflows.json",
		"pods.json":      "../../docs/tutorial/pods.json",
		"semaphore.yaml": "../../docs/tutorial/semaphore.yaml",
		"slurm.conf":     recordings + "/slurm/mix-a/slurm.conf",
		"kueue.yaml":     recordings + "/kueue/random-mix-1/cluster.yaml",
		"workloads.json": recordings + "/kueue/random-mix-1/workloads.json.gz",
	} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(data)
	}
	return writeFiles(t, files)
}

// TestTheManualsCommandsWork runs each page's commands in turn, and looks for the output that the page quotes.
// Of a command that cannot run here, it checks the flags.
func TestTheManualsCommandsWork(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands are written for a POSIX shell")
	}
	for _, page := range manualPages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := standIns(t)
			for _, block := range shellBlock.FindAllStringSubmatch(readText(t, page), -1) {
				var output strings.Builder
				for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
					if command, _, _ := strings.Cut(strings.TrimSpace(line), " #"); strings.HasPrefix(command, "gpuqsim ") {
						output.WriteString(tryCommand(t, dir, command))
					}
				}
				wantExcerpts(t, block[1], output.String(), block[2])
			}
		})
	}
}

func tryCommand(t *testing.T, dir, command string) (output string) {
	t.Helper()
	if needsMore.MatchString(command) || slices.ContainsFunc(inputFile.FindAllStringSubmatch(command, -1), func(file []string) bool {
		_, err := os.Stat(filepath.Join(dir, strings.TrimSpace(file[2])))
		return file[1] == "" && err != nil
	}) {
		command = regexp.MustCompile(` [|>&].*`).ReplaceAllString(command, "") + " --help"
		t.Log("flags only:", command)
	}
	cmd := exec.Command("sh", "-c", command)
	// No command of the manual may reach the cluster of whoever runs the tests.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SLURM_CONF="+os.DevNull, "KUBECONFIG="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 3 { // a goal may be missed
		t.Errorf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}
