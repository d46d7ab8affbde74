package outdir

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, inputs ...string) *Dir {
	t.Helper()
	d, err := Open(dir, inputs)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

func commit(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	d := open(t, dir)
	for name, content := range files {
		must(t, d.Create(name, text(content)))
	}
	must(t, d.Commit())
}

// wantFiles compares all but the manifest.
func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == manifestName {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(data)
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error is %v, want one that says %q", err, part)
	}
}

func TestAFailedWriteLeavesTheEarlierFiles(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, map[string]string{"a": "old", "b": "old"})
	d := open(t, dir)
	must(t, d.Create("a", text("new")))
	wantError(t, d.Create("b", func(w io.Writer) error {
		return errors.Join(text(strings.Repeat("x", 1<<20))(w), errors.New("no space left"))
	}), "no space left")
	d.Close()
	wantFiles(t, dir, map[string]string{"a": "old", "b": "old"})
	wantError(t, d.Commit(), "closed")
}

func TestCommitRemovesOnlyOurOwnStaleFiles(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, map[string]string{"kept": "1", "sub/stale": "1", "edited": "1", "input": "1"})
	must(t, os.WriteFile(filepath.Join(dir, "edited"), []byte("2"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "stranger"), []byte("1"), 0o600))
	d := open(t, dir, filepath.Join(dir, "input"))
	must(t, d.Create("kept", text("3")))
	must(t, d.Commit())
	wantFiles(t, dir, map[string]string{"kept": "3", "edited": "2", "input": "1", "stranger": "1"})
	if _, err := os.Stat(filepath.Join(dir, "sub")); err == nil {
		t.Error("an emptied folder was left")
	}
}

func TestKeptFilesOutlastAnInterrupt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	first := open(t, dir)
	for _, name := range []string{"runs/0", "runs/1", "runs/2"} {
		must(t, first.Keep(name, text(name)))
	}
	must(t, first.Create("report", text("unfinished")))
	first.Close()
	wantFiles(t, dir, map[string]string{"runs/0": "runs/0", "runs/1": "runs/1", "runs/2": "runs/2"})
}

func TestAKillWhilePublishingLeavesAFolderThatWeMayReuse(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, map[string]string{"a": "old", "b": "old"})
	killed := open(t, dir)
	must(t, killed.Create("a", text("new")))
	must(t, killed.Create("b", text("new")))
	must(t, killed.appendManifest(killed.staged))
	must(t, killed.root.Rename(killed.staged[0].temporary, "a"))
	long := time.Now().Add(-2 * abandonedAfter)
	must(t, killed.root.Chtimes(killed.staged[1].temporary, long, long))

	commit(t, dir, map[string]string{"a": "newer", "b": "newer"})
	wantFiles(t, dir, map[string]string{"a": "newer", "b": "newer"})
}

func TestLinksAreSeenThrough(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	commit(t, dir, map[string]string{"jobs": "1", "chart": "1"})
	alias, target := filepath.Join(elsewhere, "alias"), filepath.Join(elsewhere, "target")
	if err := os.Symlink(filepath.Join(dir, "jobs"), alias); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	_, err := Open(dir, []string{alias}, "jobs")
	wantError(t, err, "is an input")

	must(t, os.Rename(filepath.Join(dir, "chart"), target))
	must(t, os.Symlink(target, filepath.Join(dir, "chart")))
	wantError(t, open(t, dir).Create("chart", text("2")), "has changed")
	wantFiles(t, elsewhere, map[string]string{"alias": "1", "target": "1"})
}

func TestAManifestReachesNothingOutsideItsFolder(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	commit(t, dir, nil)
	must(t, os.WriteFile(filepath.Join(parent, "precious"), []byte("1"), 0o600))
	listed := manifest{"../precious": {{crc: crc32.ChecksumIEEE([]byte("1")), size: 1}}}
	must(t, os.WriteFile(filepath.Join(dir, manifestName), []byte(manifestHeader+listed.lines()), 0o600))
	commit(t, dir, nil)
	if _, err := os.Stat(filepath.Join(parent, "precious")); err != nil {
		t.Error(err)
	}
	wantError(t, open(t, dir).Create("../other", text("1")), "cannot name a file")

	must(t, os.WriteFile(filepath.Join(dir, manifestName), []byte("my own notes\n"), 0o600))
	_, err := Open(dir, nil)
	wantError(t, err, "is not gpuqsim's list of files")
}

func TestASingleFileIsKnownByItsMark(t *testing.T) {
	dir := t.TempDir()
	f := File{Path: filepath.Join(dir, "fit.yaml"), Mark: "# ours\n"}
	must(t, f.Write([]byte("1")))
	must(t, f.Write([]byte("2")))
	wantError(t, File{Path: f.Path, Mark: f.Mark, Inputs: []string{f.Path}}.Write(nil), "is an input")
	wantError(t, File{Path: f.Path, Mark: "# other\n"}.Write(nil), "did not write it")
	wantError(t, File{Path: filepath.Join(dir, "absent", "fit.yaml"), Mark: f.Mark}.Check(), "cannot write")
	wantFiles(t, dir, map[string]string{"fit.yaml": "# ours\n2"})
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestHeader + "0000abcd 12 runs/a b.json\n\nffffffff 0 ../x\n12 3 cut")
	f.Fuzz(func(t *testing.T, content string) {
		m := parseManifest(content)
		for name := range m {
			if !fs.ValidPath(name) || name == manifestName {
				t.Errorf("the manifest claims %q", name)
			}
		}
		if again := parseManifest(m.lines()); again.lines() != m.lines() {
			t.Errorf("%q reads back as %q", m.lines(), again.lines())
		}
	})
}
