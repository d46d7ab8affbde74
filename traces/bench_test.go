package traces

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func benchmarkRead(b *testing.B, jobs int, header string, row func(w io.Writer, i int)) {
	text := bytes.NewBufferString(header)
	for i := range jobs {
		row(text, i+1)
	}
	path := filepath.Join(b.TempDir(), "trace")
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if trace := readFiles(b, Options{}, path); len(trace.Jobs) != jobs {
			b.Fatalf("got %d jobs", len(trace.Jobs))
		}
	}
}

func BenchmarkReadJobCSV(b *testing.B) {
	benchmarkRead(b, 1_000_000, "id,submit,duration,gpu\n", func(w io.Writer, i int) {
		fmt.Fprintf(w, "%d,%d.%03d,%d.%03d,%d\n", i, i*12, i%1000, i*7919%3000, i%997, 1<<(i*7919%13%5))
	})
}

func BenchmarkReadSacct(b *testing.B) {
	benchmarkRead(b, 200_000, sacctHeader, func(w io.Writer, i int) {
		fmt.Fprintf(w, "%d|train|u%d|gpu|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T10:01:00|2026-03-02T10:02:00|00:01:00|00:05:00|COMPLETED|cpu=4,gres/gpu=2,node=1|cpu=4,gres/gpu=2,node=1\n", i, i%50)
	})
}

func BenchmarkReadPods(b *testing.B) {
	benchmarkRead(b, 20_000, "", func(w io.Writer, i int) { fmt.Fprintln(w, podJSON(fmt.Sprint("p", i), "", 0, 5, 7, 60)) })
}
