package traces

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

func readCompressed(t *testing.T, text string) (*Trace, error) {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress:", err)
	}
	path := filepath.Join(t.TempDir(), "jobs.csv.gz")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return readPaths(Options{}, path)
}

func TestTooManyCompressedRowsAreRefusedUnread(t *testing.T) {
	// Reading would stop at the first row.
	_, err := readCompressed(t, "submit\nx\n"+strings.Repeat("0\n", trace.MaxJobs))
	wantError(t, err, "jobs.csv.gz: there are more than 20 million jobs")
}

func TestEmptyLinesAreNoJobs(t *testing.T) {
	got, err := readCompressed(t, "submit,duration\n0,5\n"+strings.Repeat("\n", trace.MaxJobs)+"1,5\n")
	if err != nil || len(got.Jobs) != 2 {
		t.Fatalf("got %v, want 2 jobs", err)
	}
}
