//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// folderContents reads every file of a folder, hidden ones too.
func folderContents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func earlierResults(t *testing.T, env ...string) (dir string, files map[string]string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "out")
	cmd := exec.Command("gpuqsim", "run", "example:lock-baseline", "--out", dir)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir, folderContents(t, dir)
}

func TestOutGivesTheSameBytesOnAnyNumberOfCores(t *testing.T) {
	_, one := earlierResults(t, "GOMAXPROCS=1")
	_, many := earlierResults(t, "GOMAXPROCS=8")
	if len(one) < 15 || !cmp.Equal(one, many) {
		t.Errorf("one core wrote %d files and eight %d, and they must be the same", len(one), len(many))
	}
}

func TestOutAfterAnInterruptHoldsTheEarlierResults(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		dir, before := earlierResults(t)
		cmd := exec.CommandContext(t.Context(), "gpuqsim", "run", "example:lock-baseline", "--out", dir,
			"--replications", "100000", "--set", "workload.generate.job.count=2000")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			if parts, _ := filepath.Glob(filepath.Join(dir, ".gpuqsim-part-*")); len(parts) > 0 {
				break
			} else if time.Now().After(deadline) {
				t.Fatal("the run never began to write")
			}
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(signal) {
			t.Errorf("%v ended the run with %v, want status %d", signal, err, 128+int(signal))
		}
		if !cmp.Equal(before, folderContents(t, dir)) {
			t.Errorf("%v changed the folder", signal)
		}
	}
}

func TestOutOnAFullDiskHoldsTheEarlierResults(t *testing.T) {
	dir, before := earlierResults(t)
	// The limit lets the small files through, and stops a chart halfway.
	output, err := exec.Command("sh", "-c", `ulimit -f 30 && exec gpuqsim run example:lock-hold --out "$0"`, dir).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "cannot write "+dir) {
		t.Errorf("the run gave %v and said %q, want a failure that names the file", err, output)
	}
	if !cmp.Equal(before, folderContents(t, dir)) {
		t.Error("the failed run changed the folder")
	}
}

func TestOutIsWholeWhenThePipeIsClosed(t *testing.T) {
	_, want := earlierResults(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	dir := t.TempDir()
	cmd := exec.Command("gpuqsim", "run", "example:lock-baseline", "--out", dir)
	cmd.Stdout, cmd.Stderr = writer, writer
	if cmd.Run() == nil {
		t.Error("the run succeeded without printing its answer")
	}
	if !cmp.Equal(want, folderContents(t, dir)) {
		t.Error("the folder differs from that of a run whose output was read")
	}
}
