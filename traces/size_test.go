package traces

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

func TestTooManyCompressedRowsAreRefusedUnread(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	// Reading would stop at the first row.
	if _, err := w.Write([]byte("submit\nx\n" + strings.Repeat("0\n", maxJobs))); err != nil || w.Close() != nil {
		t.Fatal("cannot compress:", err)
	}
	path := filepath.Join(t.TempDir(), "jobs.csv.gz")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := readPaths(Options{}, path)
	wantError(t, err, "jobs.csv.gz: there are more than 20 million jobs")
}
