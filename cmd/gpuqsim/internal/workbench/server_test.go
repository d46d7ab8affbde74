package workbench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/traces"
)

func request(s *Server, name string, body io.Reader) *http.Request {
	return httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8080"+s.Path()+"api/"+name, body)
}

func send(s *Server, r *http.Request) (status int, body string) {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func ask(s *Server, name, question string) (status int, body string) {
	return send(s, request(s, name, strings.NewReader(question)))
}

func upload(t *testing.T, s *Server, files map[string]string) (status int, body string) {
	t.Helper()
	var form bytes.Buffer
	w := multipart.NewWriter(&form)
	for name, text := range files {
		if err := w.WriteField(name, text); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	r := request(s, "upload", &form)
	r.Header.Set("Content-Type", w.FormDataContentType())
	return send(s, r)
}

const runExample = `{"source": "example:lock-baseline", "command": "run"}`

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	for _, c := range []struct {
		listen, host, origin string
		want                 int
	}{
		{"127.0.0.1", "127.0.0.1:8080", "http://127.0.0.1:8080", 200},
		{"127.0.0.1", "localhost:9000", "", 200},
		{"127.0.0.1", "rebound.example:8080", "http://rebound.example:8080", 403},
		{"127.0.0.1", "192.0.2.1:8080", "", 403},
		{"127.0.0.1", "127.0.0.1:8080", "http://127.0.0.1:9000", 403},
		{"127.0.0.1", "127.0.0.1:8080", "null", 403},
		{"0.0.0.0", "192.0.2.1:8080", "", 200},
		{"0.0.0.0", "rebound.example:8080", "", 403},
		{"planner.example", "planner.example:8080", "", 200},
	} {
		s := New(c.listen, nil)
		r := request(s, "answer", strings.NewReader(runExample))
		if r.Host = c.host; c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		if got, body := send(s, r); got != c.want {
			t.Errorf("%+v: got %d %.80s", c, got, body)
		}
	}
	s := New("127.0.0.1", nil)
	for _, path := range []string{"/", "/api/start", "/main.js", New("127.0.0.1", nil).Path()} {
		if got, _ := send(s, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path, nil)); got != http.StatusForbidden {
			t.Errorf("%s without the token: got %d", path, got)
		}
	}
}

func TestThePageCannotNameAFileOfTheServer(t *testing.T) {
	dir := t.TempDir()
	given, secret := filepath.Join(dir, "given.csv"), filepath.Join(dir, "secret.csv")
	for _, path := range []string{given, secret} {
		if err := os.WriteFile(path, []byte("id,submit,duration\nid-of-"+filepath.Base(path)+",0,1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var seal Seal
	inputs, err := scenario.ReadWith(traces.Opener{Permit: seal.Permit}, given)
	if err != nil {
		t.Fatal(err)
	}
	seal.Close()
	s := New("127.0.0.1", &Source{Inputs: inputs})
	if _, body := ask(s, "period", `{"source": "given"}`); !strings.Contains(body, "id-of-given") {
		t.Fatalf("the given file is not read: %s", body)
	}
	refused := func(what string, status int, body string) {
		t.Helper()
		if status != http.StatusBadRequest || strings.Contains(body, "id-of-secret") {
			t.Errorf("%s: got %d %.200s", what, status, body)
		}
	}
	for _, source := range []string{"given", "example:lock-baseline", secret, "example:../../" + secret} {
		for _, path := range []string{"workload.trace", "workload.holds", "include"} {
			for _, file := range []string{secret, dir, "-"} {
				status, body := ask(s, "period", fmt.Sprintf(`{"source": %q, "set": [{"path": %q, "value": %q}]}`, source, path, file))
				refused(source+" "+path+"="+file, status, body)
				status, body = ask(s, "answer", fmt.Sprintf(`{"source": %q, "command": "sweep", "vary": [%q]}`, source, path+"="+file))
				refused(source+" varying "+path+"="+file, status, body)
			}
		}
	}
	for name, text := range map[string]string{
		"include.yaml": fmt.Sprintf("gpus: 1\ninclude: [%q]", secret),
		"trace.yaml":   fmt.Sprintf("gpus: 1\nworkload: {trace: [%q]}", strings.Repeat("../", 20)+secret),
		"../jobs.csv":  "id,submit,duration\na,0,1\n",
	} {
		status, body := upload(t, s, map[string]string{name: text})
		if _, id, found := strings.Cut(body, `"result":`); found {
			status, body = ask(s, "period", `{"source": `+id)
		}
		refused(name, status, body)
	}
}

func TestAnUploadedSlurmConfIncludesOnlyUploads(t *testing.T) {
	nodes := filepath.Join(t.TempDir(), "nodes.conf")
	if err := os.WriteFile(nodes, []byte("NodeName=secret[1-2] Gres=gpu:8\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := New("127.0.0.1", nil)
	_, body := upload(t, s, map[string]string{"slurm.conf": "ClusterName=c\nNodeName=own Gres=gpu:8\nInclude " + nodes + "\nPartitionName=p Nodes=ALL\n"})
	_, id, _ := strings.Cut(body, `"result":`)
	if _, body := ask(s, "inputs", `{"source": `+id); strings.Contains(body, "secret") || !strings.Contains(body, "nodes.conf") {
		t.Errorf("got %s", body)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestLimits(t *testing.T) {
	s := New("127.0.0.1", nil)
	want := func(text string, wantStatus int) func(int, string) {
		return func(status int, body string) {
			t.Helper()
			if status != wantStatus || !strings.Contains(body, text) {
				t.Errorf("got %d %.200s, want %d with %q", status, body, wantStatus, text)
			}
		}
	}
	many := map[string]string{}
	for i := range maxUploadFiles + 1 {
		many[fmt.Sprint(i)] = ""
	}
	want("more than 200 files", 400)(upload(t, s, many))
	endless := request(s, "upload", io.MultiReader(strings.NewReader("--b\r\nContent-Disposition: form-data; name=f\r\n\r\n"), zeros{}))
	endless.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	want("over 256 MiB", 413)(send(s, endless))
	want("too large", 413)(ask(s, "answer", `{"job": "`+strings.Repeat("x", maxQuestionBytes)+`"}`))
	want("more than 500 runs", 400)(ask(s, "answer", `{"source": "example:lock-baseline", "command": "sweep", "vary": ["seed=1..501"]}`))
	want("no command", 400)(ask(s, "answer", `{"source": "example:lock-baseline", "command": "validate"}`))

	s.runTime = time.Nanosecond
	want("longer than the limit", 400)(ask(s, "answer", runExample))
	for range runsAtOnce + maxWaiting {
		s.admitted <- struct{}{}
	}
	want("busy", 429)(ask(s, "answer", runExample))
}

func TestADroppedRequestEndsItsRuns(t *testing.T) {
	s := New("127.0.0.1", nil)
	ctx, drop := context.WithCancel(t.Context())
	runs := 0
	_, err := s.find(ctx, &whatIf{Source: "example:lock-baseline", Command: "sweep", Vary: []string{"seed=1..500"}}, func(done, _ int) {
		runs = done
		drop()
	})
	if err == nil || runs == 500 || s.answers.Len() > 0 {
		t.Errorf("after %d runs: %v", runs, err)
	}
}
