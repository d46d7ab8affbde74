package main

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

const monthStart, monthLength, scrapeInterval = 1772323200, 30 * 86400, 120

// scrapes holds the samples of kube-state-metrics by metric.
type scrapes map[string]*strings.Builder

// add gives a series one value at each scrape from one second of the month to another.
func (s scrapes) add(metric, labels string, value, from, to int) {
	if s[metric] == nil {
		s[metric] = &strings.Builder{}
	}
	for at := (from/scrapeInterval + 1) * scrapeInterval; at <= min(to, monthLength); at += scrapeInterval {
		fmt.Fprintf(s[metric], "%s{%s} %d %d\n", metric, labels, value, monthStart+at)
	}
}

// addPod adds a pod of a Job. One that is kept for no time after its end never shows that.
func (s scrapes) addPod(job string, index, gpus, created, start, end, kept int) {
	pod, gone := fmt.Sprintf(`namespace="ml",pod="%s-%d",uid="%[1]s-%[2]d-%d"`, job, index, created), end+kept
	s.add("kube_pod_container_resource_requests", pod+`,container="main",resource="cpu"`, 4, created, gone)
	if gpus > 0 {
		s.add("kube_pod_container_resource_requests", pod+`,container="main",resource="nvidia_com_gpu"`, gpus, created, gone)
	}
	s.add("kube_pod_created", pod, monthStart+created, created, gone)
	s.add("kube_pod_owner", pod+`,owner_kind="Job",owner_is_controller="true",owner_name="`+job+`"`, 1, created, gone)
	s.add("kube_pod_status_scheduled_time", pod, monthStart+start, start, gone)
	s.add("kube_pod_status_phase", pod+`,phase="Running"`, 1, start, end)
	s.add("kube_pod_status_phase", pod+`,phase="Succeeded"`, 1, end, gone)
	s.add("kube_pod_completion_time", pod, monthStart+end, end, gone)
}

// knownMonth has 200 Jobs of one to three pods, some of which span days and whose names are used again.
func knownMonth() (text string, jobs, gpuSeconds int) {
	s := scrapes{}
	for i := range 200 {
		name, submit, pods, gpus, ran := fmt.Sprint("train", i%150), 500+i*12345, 1+i%3, 1<<(i%4), 300+i*37%4000
		if i%50 == 7 {
			ran += 100_000
		}
		created := submit + 45 // Kueue held it so long
		for index := range pods {
			s.addPod(name, index, gpus, created, created+15, created+15+ran+index, 300)
			gpuSeconds += gpus * (ran + index)
		}
		job := `namespace="ml",job_name="` + name + `"`
		s.add("kube_job_created", job, monthStart+submit, submit, submit+400)
		s.add("kube_job_labels", job+`,label_kueue_x_k8s_io_queue_name="lab"`, 1, submit, submit+400)
	}
	s.addPod("deleted", 0, 1, 1140, 1200, 2400, 0)
	s.addPod("no-gpu", 0, 0, 0, 10, 5000, 300)
	s.addPod("running", 0, 8, monthLength-4000, monthLength-3000, 2*monthLength, 0)
	for _, metric := range slices.Sorted(maps.Keys(s)) {
		text += "# TYPE " + metric + " gauge\n" + s[metric].String()
	}
	return text + "# EOF\n", 201, gpuSeconds + 1200
}

func collectFrom(address string, flags ...string) (status int, stderr string) {
	var out, errs bytes.Buffer
	status = execute(append([]string{"collect", "--prometheus", address, "--since=30d", "--until=2026-03-31"}, flags...), &out, &errs)
	return status, errs.String()
}

func TestCollectFromPrometheus(t *testing.T) {
	text, jobs, gpuSeconds := knownMonth()
	// So few samples that a query of a whole day is refused.
	bed, address := testbed.Prometheus(t, text, "--query.max-samples=3000")
	server, _ := url.Parse(address)
	var refusals atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode == http.StatusUnprocessableEntity {
			refusals.Add(1)
		}
		return nil
	}
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") {
		case "Bearer right":
			proxy.ServeHTTP(w, r)
		case "Bearer slow":
			<-r.Context().Done()
		case "Bearer hurried":
			r.URL.RawQuery += "&timeout=0.000000001"
			proxy.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer guarded.Close()

	t.Setenv("PROMETHEUS_TOKEN", "right")
	file := filepath.Join(bed.Dir, "month.csv")
	status, stderr := collectFrom(guarded.URL, "--out", file)
	for _, want := range []string{"1 of the GPU pods were still running", "1 of the GPU pods were deleted before", "the metrics cannot show"} {
		if status != 0 || !strings.Contains(stderr, want) {
			t.Fatalf("status %d, want %q in\n%s", status, want, stderr)
		}
	}
	s, err := scenario.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	got, total := s.Trace().Jobs, 0.0
	for _, j := range got {
		total += float64(j.Shape.GPUs()) / 1000 * j.Duration.Seconds()
		if wait := j.Details.Recorded.Start.At - j.Submit; wait.Seconds() != 60 || j.Owner.Queue != "lab" && j.ID != "ml/deleted" {
			t.Errorf("%s waited %s in the queue %q", j.ID, wait, j.Owner.Queue)
		}
	}
	if len(got) != jobs || total != float64(gpuSeconds) || !s.Trace().Origin.Equal(time.Unix(monthStart+500, 0)) || refusals.Load() == 0 {
		t.Errorf("%d jobs and %f GPU-seconds from %s, after %d refusals; want %d and %d", len(got), total, s.Trace().Origin, refusals.Load(), jobs, gpuSeconds)
	}

	for _, c := range []struct{ token, flag, want string }{
		{"right", "--until=2025-01-01", "its reply is empty"},
		{"right", "--match=}", "it refused the query (400 Bad Request)"},
		{"wrong", "--since=1d", "it refused the query (401 Unauthorized); put a bearer token"},
		{"slow", "--timeout=0.1s", "it timed out, with no answer in 100ms"},
		{"hurried", "--since=1d", "it timed out (503 Service Unavailable)"},
	} {
		t.Setenv("PROMETHEUS_TOKEN", c.token)
		if status, stderr := collectFrom(guarded.URL, c.flag); status != 1 || !strings.Contains(stderr, c.want) || strings.Contains(stderr, c.token) {
			t.Errorf("%s: status %d, want %q in\n%s", c.flag, status, c.want, stderr)
		}
	}
}
