package collect

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/traces"
	"github.com/gpuqsim/gpuqsim/traces/internal/argo"
)

// trimmed returns a list of objects as the history would hold them, or nil if it has no work.
func trimmed(t *testing.T, export []byte) []byte {
	t.Helper()
	var list struct{ Items []map[string]any }
	if json.Unmarshal(export, &list) != nil {
		return nil
	}
	work := false
	for _, object := range list.Items {
		version, _ := object["apiVersion"].(string)
		for i := range kinds {
			if k := &kinds[i]; k.Name == object["kind"] && strings.HasPrefix(version, k.Group) {
				if err := k.Trim(object); err != nil {
					t.Fatal(err)
				}
				object["apiVersion"], work = version, true
			}
		}
	}
	if !work {
		return nil
	}
	text, _ := json.Marshal(list.Items) // it came from JSON
	return text
}

func read(t *testing.T, text []byte) (jobs string, trace *traces.Trace) {
	t.Helper()
	source, err := traces.NewSource("a", bytes.NewReader(text))
	if err == nil {
		trace, err = traces.Read([]*traces.Source{source}, traces.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	_ = traces.Write(&out, append(trace.Jobs, trace.Unfinished...)) // a Builder takes everything
	return out.String(), trace
}

func TestTrimmedExportsGiveTheSameJobs(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(path, "testdata") || !strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".json") {
			return err
		}
		source, err := traces.Open(path)
		if err != nil {
			return err
		}
		var export bytes.Buffer
		if _, err := export.ReadFrom(source); err != nil {
			return err
		}
		if short := trimmed(t, export.Bytes()); short != nil {
			checked++
			want, whole := read(t, export.Bytes())
			if got, part := read(t, short); got != want || !reflect.DeepEqual(whole.Warnings, part.Warnings) || !reflect.DeepEqual(whole.Hints, part.Hints) {
				t.Errorf("%s gives other jobs once trimmed:\n%.400s\nwant\n%.400s", path, got, want)
			}
		}
		return source.Close()
	})
	if t.Log(checked, " exports"); err != nil || checked < 10 {
		t.Errorf("%d exports, %v", checked, err)
	}
}

func TestAWorkflowsArgumentsAreWithheld(t *testing.T) {
	var workflow map[string]any
	// The nodes are {"n":{"name":"w.a(0:secret)","inputs":{"parameters":[{"value":"secret"}]}}}.
	err := json.Unmarshal([]byte(`{"status": {"compressedNodes": "H4sIAAAAAAAAA6tWylOyqlbKS8xNVbJSKtdL1DCwKk5NLkot0VTSUcrMKygtKQYpKEgsAiopSS0C8qKrlcoSc0pBGiBKlWpja2trAc9utnxLAAAA"},
		"spec": {"podSpecPatch": "secret", "templates": [{"steps": [[{"name": "a", "when": "secret", "withParam": "secret", "withItems": ["secret", {"k": "secret"}]}]]}]}}`), &workflow)
	if err == nil {
		err = argo.Kind.Trim(workflow)
	}
	text, _ := json.Marshal(workflow) // it came from JSON
	if got := string(text); err != nil || strings.Contains(got, "secret") || !strings.Contains(got, `{"n":{"name":"w.a(0:)"}}`) || !strings.Contains(got, "[null,null]") {
		t.Errorf("got %s, %v", got, err)
	}
}

const bookmark = `{"type":"BOOKMARK","watched":"pods","at":"2026-03-02T08:00:00Z","resume":"7","object":{}}` + "\n"

// FuzzResume holds that a file loses no more than the line that was cut, and nothing if it is another program's.
func FuzzResume(f *testing.F) {
	for _, seed := range []string{bookmark + bookmark[:30], bookmark[:4], "id,submit", `{"type":"ADDED","object":{}}`, "id\n" + bookmark, bookmark + "x\ny"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name := filepath.Join(t.TempDir(), "history")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.OpenFile(name, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		refused := (&history{past: map[string]*position{}}).load(file) != nil
		want := text
		if !refused {
			want = text[:strings.LastIndexByte(text, '\n')+1]
		}
		got, err := os.ReadFile(name)
		if err != nil || file.Close() != nil || string(got) != want || !refused && text != "" && text[0] != '{' {
			t.Errorf("%q becomes %q, %v", text, got, err)
		}
	})
}
