package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each folder under testdata/stored is what run --out once wrote. They are never
// rewritten: later programs must open them, and still give every key that they hold.
func TestStoredResultsStillOpen(t *testing.T) {
	folders, _ := filepath.Glob("testdata/stored/*")
	if len(folders) == 0 {
		t.Fatal("no stored results were found")
	}
	for _, folder := range folders {
		text, err := os.ReadFile(filepath.Join(folder, "summary.json"))
		if err != nil {
			t.Fatal(err)
		}
		stored, rerun := parseJSON(t, text), runForJSON(t, filepath.Join(folder, "scenario.yaml"))
		for _, key := range missingKeys(stored, rerun) {
			t.Errorf("%s: the key %s is gone", folder, key)
		}
		asTrace := runForJSON(t, filepath.Join(folder, "jobs.csv"), "--gpus", "1000")
		total := func(summary map[string]any) any { return summary["jobs"].(map[string]any)["total"] }
		if total(rerun) != total(stored) || total(asTrace) != total(stored) || rerun["drain_s"] != stored["drain_s"] {
			t.Errorf("%s: %v jobs drained in %v; now %v do in %v, and jobs.csv has %v",
				folder, total(stored), stored["drain_s"], total(rerun), rerun["drain_s"], total(asTrace))
		}
	}
}

func parseJSON(t *testing.T, text []byte) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal(text, &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func runForJSON(t *testing.T, args ...string) map[string]any {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if execute(append([]string{"run", "--format", "json"}, args...), &stdout, &stderr) != exitDone {
		t.Fatalf("run %s: %s", strings.Join(args, " "), &stderr)
	}
	return parseJSON(t, stdout.Bytes())
}

func missingKeys(old, current map[string]any) (missing []string) {
	for key, value := range old {
		now, kept := current[key]
		if !kept {
			missing = append(missing, key)
		}
		inner, _ := value.(map[string]any)
		innerNow, _ := now.(map[string]any)
		for _, below := range missingKeys(inner, innerNow) {
			missing = append(missing, key+"."+below)
		}
	}
	return missing
}
