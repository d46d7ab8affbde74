package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
	"github.com/gpuqsim/gpuqsim/traces/collect"
)

func init() {
	register(&command{
		name: "collect", place: 85,
		summary: "Keep the history that a Kubernetes cluster deletes, or recover it from Prometheus.",
		details: "Watches Workloads, Jobs, Pods, Workflows and Volcano's kinds through kubectl until it is\n" +
			"interrupted, and appends their changes to a file that every command reads. It only reads\n" +
			"from the cluster. With --prometheus it rebuilds past jobs from kube-state-metrics as a job\n" +
			"CSV, with any bearer token from " + collect.TokenVariable + ".",
		examples: `
			gpuqsim collect --out history.jsonl
			gpuqsim collect --emit kubernetes --image IMAGE | kubectl apply -f -
			gpuqsim collect --prometheus http://localhost:9090 --since 30d > jobs.csv`,
		setup: setupCollect,
	})
}

type collectFlags struct {
	collect.Watch
	out, emit, image                string
	prometheus, since, until, match string
	timeout                         timeFlag
}

func setupCollect(flags *pflag.FlagSet) func(*console, []string) error {
	f := &collectFlags{timeout: timeFlag(2 * units.Minute)}
	flags.StringVar(&f.out, "out", "", "write this `file` in place of standard output; a watch goes on where it left off")
	flags.StringVar(&f.Namespace, "namespace", "", "the `name` of the only namespace (default all)")
	flags.StringVar(&f.Context, "context", "", "the `name` of the kubectl context (default the current one)")
	flags.BoolVar(&f.KeepCPU, "keep-cpu", false, "also keep the Pods and Jobs that use no GPU and no queue")
	flags.StringVar(&f.emit, "emit", "", "with `kubernetes`, print a Deployment that watches, and its rights")
	flags.StringVar(&f.image, "image", "gpuqsim", "the Deployment's `image`, which has gpuqsim and kubectl on its PATH")
	flags.StringVar(&f.prometheus, "prometheus", "", "rebuild past jobs from the Prometheus at this `URL`")
	flags.StringVar(&f.since, "since", "30d", "the `start` of the period: a date, or how long before its end")
	flags.StringVar(&f.until, "until", "", "the `end` of the period: a date, or how long ago (default now)")
	flags.StringVar(&f.match, "match", "", "label `matchers` for every query, as in cluster=\"a\"")
	flags.Var(&f.timeout, "timeout", "how long to wait for each query")
	offer(flags, "emit", "kubernetes")
	return func(c *console, args []string) error {
		namespaceName := regexp.MustCompile(`^([a-z0-9][-a-z0-9]{0,62})?$`)
		mode, allowed, run := "a watch", "out context keep-cpu", f.watch
		if flags.Changed("prometheus") {
			mode, allowed, run = "--prometheus", "prometheus out since until match timeout", f.recoverJobs
		} else if flags.Changed("emit") {
			mode, allowed, run = "--emit", "emit image keep-cpu", f.emitManifest
		}
		var misplaced error
		flags.Visit(func(flag *pflag.Flag) {
			if !slices.Contains(strings.Fields("namespace encoding "+allowed), flag.Name) {
				misplaced = usagef("--%s does not go with %s; see gpuqsim collect --help", flag.Name, mode)
			}
		})
		switch {
		case len(args) > 0:
			return usagef("collect reads no files; name the one to write with --out")
		case misplaced != nil:
			return misplaced
		case !namespaceName.MatchString(f.Namespace):
			return usagef("--namespace: %q is not the name of a namespace", f.Namespace)
		}
		return run(c)
	}
}

// outFile returns --out, or the named file in it if it is a folder.
func (f *collectFlags) outFile(name string) string {
	if info, err := os.Stat(f.out); err == nil && info.IsDir() {
		return filepath.Join(f.out, name)
	}
	return f.out
}

func (f *collectFlags) watch(c *console) error {
	ctx, stop := untilInterrupt()
	defer stop()
	f.Log = func(line string) { fmt.Fprintln(c.stderr, time.Now().UTC().Format(time.RFC3339), printableLines(line)) }
	if f.out == "" {
		return f.Run(ctx, flushing{c})
	}
	return f.AppendTo(ctx, f.outFile("history.jsonl"))
}

// flushing passes each write on to standard output at once.
type flushing struct{ *console }

func (f flushing) Write(p []byte) (int, error) {
	n, _ := f.stdout.Write(p) // Flush repeats its error
	return n, f.stdout.Flush()
}

func (f *collectFlags) emitManifest(c *console) error {
	if f.emit != "kubernetes" {
		return usagef("--emit takes kubernetes, not %q", f.emit)
	}
	c.note("the image " + f.image + " must have gpuqsim and kubectl on its PATH; the history will be /history/history.jsonl")
	return f.Manifest(c.stdout, f.image)
}

func (f *collectFlags) recoverJobs(c *console) error {
	address, err := url.Parse(f.prometheus)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return usagef("--prometheus takes a URL such as http://localhost:9090")
	}
	to, err := before(time.Now(), "until", f.until)
	if err != nil {
		return err
	}
	from, err := before(to, "since", f.since)
	if err != nil {
		return err
	}
	if period := to.Sub(from); period < time.Minute || period > 10*366*24*time.Hour {
		return usagef("--since must lie from a minute to 10 years before the end of the period")
	}
	file := outdir.File{Path: f.outFile(jobsFile), Mark: "# GPU jobs that gpuqsim collect rebuilt from Prometheus\n"}
	if f.out != "" {
		if err := file.Check(); err != nil {
			return err
		}
	}
	server := &collect.Prometheus{URL: address, Token: strings.TrimSpace(os.Getenv(collect.TokenVariable)), Match: f.match, Timeout: wallTime(units.Time(f.timeout))}
	if f.Namespace != "" {
		server.Match = fmt.Sprintf("namespace=%q,%s", f.Namespace, f.match)
	}
	text, warnings, err := server.JobCSV(context.Background(), from, to)
	c.warn(warnings...)
	if err != nil {
		return err
	}
	if f.out == "" {
		_, _ = c.stdout.Write(text) // a failed write is reported when the console is flushed
		return nil
	}
	return file.Write(text)
}

// before reads a flag that is either a date or how long before later.
func before(later time.Time, flag, text string) (time.Time, error) {
	if length, err := units.ParseTime(text); err == nil || text == "" {
		return later.Add(-wallTime(length)), nil
	}
	at, err := (&traces.Trace{Origin: time.Unix(0, 0).UTC()}).ParseTime(text)
	if err != nil {
		return later, usagef("--%s: %q is neither a date such as 2026-03-02 nor a time such as 30d", flag, text)
	}
	return time.UnixMicro(int64(at)), nil
}
