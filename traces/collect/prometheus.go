package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// TokenVariable names the variable of the environment that holds Prometheus's bearer token.
const TokenVariable = "PROMETHEUS_TOKEN"

// A Prometheus is a server that keeps the metrics of kube-state-metrics.
type Prometheus struct {
	URL   *url.URL
	Token string
	// Match holds label matchers for every query, as in cluster="a". It may be empty.
	Match string
	// Timeout bounds each query.
	Timeout time.Duration
}

const (
	longestPage, shortestPage = 24 * time.Hour, 10 * time.Minute
	// sightStep is the precision of the time at which a pod was last seen.
	sightStep = "30s"
	// accelerators are resources as kube-state-metrics spells them.
	accelerators = `.*_(gpu|tpu|gaudi)|nvidia_com_(gpu|mig).*|aws_amazon_com_neuron.*`
)

// A recovery gathers the samples of all pages.
type recovery struct {
	*Prometheus
	pods map[podKey]*pod
	// jobs holds what is known of batch Jobs, by namespace and name.
	jobs     map[podKey]*batchJob
	clusters map[string]bool
	warnings []string
	// empty is the time in pages without a GPU pod.
	empty time.Duration
}

// JobCSV rebuilds the GPU jobs that ended between two times.
// The warnings tell what was left out, and what metrics cannot show.
func (p *Prometheus) JobCSV(ctx context.Context, from, to time.Time) (text []byte, warnings []string, err error) {
	r := &recovery{Prometheus: p, pods: map[podKey]*pod{}, jobs: map[podKey]*batchJob{}, clusters: map[string]bool{}}
	from, to = from.Truncate(time.Second), to.Truncate(time.Second)
	err = r.readPages(ctx, from, to)
	if err == nil && len(r.pods) == 0 {
		err = fmt.Errorf("its reply is empty: it has no kube_pod_container_resource_requests for a GPU from %s to %s; "+
			"check that it scrapes kube-state-metrics 2, and keeps that period", from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
	}
	var jobs []sim.Job
	if err == nil {
		jobs, err = r.rebuild(from, to)
	}
	if err != nil {
		shown := url.URL{Scheme: p.URL.Scheme, Host: p.URL.Host, Path: p.URL.Path}
		return nil, r.warnings, fmt.Errorf("Prometheus at %s: %w", &shown, err)
	}
	if r.empty > 0 {
		r.warnf("%.1f of the %.1f days show no GPU pod; Prometheus keeps 15 days unless told otherwise", r.empty.Hours()/24, to.Sub(from).Hours()/24)
	}
	if len(r.clusters) > 1 {
		r.warnf(`the jobs are those of %d clusters; choose one with --match 'cluster="NAME"'`, len(r.clusters))
	}
	r.warnf("the metrics cannot show pods that lived between two scrapes, node selectors, priorities' values, time limits, " +
		"or which pods were preempted: each later attempt is a job of its own")
	text, err = datedCSV(jobs)
	return text, r.warnings, err
}

// datedCSV writes jobs whose times count from 1970 with timestamps, so that they share a clock with other exports.
func datedCSV(jobs []sim.Job) ([]byte, error) {
	var text bytes.Buffer
	_ = jobtable.Write(&text, jobs) // a Buffer takes everything
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil {
		return nil, err
	}
	for column, name := range rows[0] {
		if !slices.Contains([]string{"submit", "pod_created", "start", "end"}, name) {
			continue
		}
		for _, row := range rows[1:] {
			seconds, _ := strconv.ParseFloat(row[column], 64) // every job has these
			row[column] = time.UnixMilli(int64(seconds * 1000)).UTC().Format(time.RFC3339Nano)
		}
	}
	err = csv.NewWriter(&text).WriteAll(rows)
	return text.Bytes(), err
}

func (r *recovery) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// readPages halves the page for as long as the server finds it too much.
func (r *recovery) readPages(ctx context.Context, from, to time.Time) error {
	for length := longestPage; from.Before(to); {
		page := min(length, to.Sub(from))
		err := r.readPage(ctx, from.Add(page), page)
		switch large := errors.As(err, new(tooLarge)); {
		case large && page > shortestPage:
			length = (page / 2).Truncate(time.Second)
		case large:
			return fmt.Errorf("%w, even for a period of %s; narrow the query with --namespace", err, page)
		case err != nil:
			return err
		default:
			from = from.Add(page)
		}
	}
	return nil
}

// readPage reads one value of each series that belongs to a GPU pod. Reading a page again changes nothing.
func (r *recovery) readPage(ctx context.Context, end time.Time, length time.Duration) error {
	selector := func(metric, matchers string) string {
		return metric + "{" + strings.Trim(matchers+","+r.Match, ",") + "}"
	}
	window := fmt.Sprintf("%.0fs", length.Seconds())
	over := func(metric, matchers string) string {
		return "max_over_time(" + selector(metric, matchers) + "[" + window + "])"
	}
	const requests, ofGPUs = "kube_pod_container_resource_requests", `resource=~"` + accelerators + `"`
	ofPods := func(metric, matchers string) string {
		return over(metric, matchers) + " > 0 and on (namespace, pod, exported_pod) " + over(requests, ofGPUs) + " > 0"
	}
	for i, q := range []struct {
		expression string
		take       func(labels map[string]string, value float64)
	}{
		{ofPods(requests, `resource=~"cpu|memory|`+accelerators+`"`), r.takeRequest},
		{"max_over_time(timestamp(" + selector(requests, ofGPUs) + ")[" + window + ":" + sightStep + "])", r.takeTime(func(p *pod) *sim.Stamp { return &p.seen })},
		{ofPods("kube_pod_created", ""), r.takeTime(func(p *pod) *sim.Stamp { return &p.created })},
		{ofPods("kube_pod_status_scheduled_time", ""), r.takeTime(func(p *pod) *sim.Stamp { return &p.scheduled })},
		{ofPods("kube_pod_start_time", ""), r.takeTime(func(p *pod) *sim.Stamp { return &p.started })},
		{ofPods("kube_pod_completion_time", ""), r.takeTime(func(p *pod) *sim.Stamp { return &p.completed })},
		{ofPods("kube_pod_status_phase", `phase=~"Running|Succeeded|Failed"`), r.takeLabels},
		{ofPods("kube_pod_owner", ""), r.takeLabels},
		{ofPods("kube_pod_info", ""), r.takeLabels},
		{ofPods("kube_pod_labels", ""), r.takeLabels},
		{over("kube_job_created", ""), r.takeJobCreated},
		{over("kube_job_labels", queueLabels[0]+`!=""`), r.takeJobQueue},
	} {
		samples, warnings, err := r.query(ctx, q.expression, end)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			r.warnf("Prometheus warns: %.200s", warning)
		}
		if i == 0 && len(samples) == 0 {
			r.empty += length
			return nil
		}
		for _, s := range samples {
			if value, err := strconv.ParseFloat(fmt.Sprint(s.Value[1]), 64); err == nil && value > 0 && !math.IsInf(value, 0) {
				q.take(s.Metric, value)
			}
		}
		if len(r.pods) > trace.MaxJobs {
			return trace.ErrTooMany
		}
	}
	return nil
}

// own returns an object's own label. A scrape renames it to exported_NAME if the target has one of that name.
func own(labels map[string]string, name string) string {
	return cmp.Or(labels["exported_"+name], labels[name])
}
