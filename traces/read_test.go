package traces

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// readTexts reads files named a, b and so on.
func readTexts(opts Options, texts ...string) (*Trace, error) {
	var sources []*Source
	for i, text := range texts {
		s, err := NewSource(string(rune('a'+i)), strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		sources = append(sources, s)
	}
	return Read(sources, opts)
}

func mustRead(t *testing.T, texts ...string) *Trace {
	t.Helper()
	trace, err := readTexts(Options{}, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func readPaths(opts Options, paths ...string) (*Trace, error) {
	var sources []*Source
	for _, path := range paths {
		s, err := Open(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, s)
	}
	return Read(sources, opts)
}

func readFiles(t testing.TB, opts Options, paths ...string) *Trace {
	t.Helper()
	trace, err := readPaths(opts, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func asCSV(jobs []sim.Job) string {
	var out strings.Builder
	_ = Write(&out, jobs) // a Builder takes everything
	return out.String()
}

func wantJobs(t *testing.T, jobs []sim.Job, rows ...string) {
	t.Helper()
	if diff := cmp.Diff(rows, strings.Split(strings.TrimSuffix(asCSV(jobs), "\n"), "\n")); diff != "" {
		t.Errorf("jobs (-want +got):\n%s", diff)
	}
}

func wantReport(t *testing.T, f FileReport, want string) {
	t.Helper()
	if f.String() != want {
		t.Errorf("report:\n got %s\nwant %s", f, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func gpuSeconds(jobs []sim.Job) float64 {
	total := 0.0
	for i := range jobs {
		total += float64(jobs[i].Shape.GPUs()) / 1000 * jobs[i].Duration.Seconds()
	}
	return total
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func wide(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit>>8 | unit<<8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestSavedFormsReadTheSame(t *testing.T) {
	const clean = "id,submit,duration,gpu,user\na,0,1234.5,0.5,zoë\nb,90,93784,2,bob\n"
	packer, _ := zstd.NewWriter(nil)
	for name, text := range map[string]string{
		"clean":              clean,
		"gzip":               gzipped(clean),
		"zstd":               string(packer.EncodeAll([]byte(clean), nil)),
		"BOM":                "\ufeff" + clean,
		"UTF-16":             wide("\ufeff"+clean, false),
		"UTF-16 BE, no mark": wide(clean, true),
		"gzip of UTF-16":     gzipped(wide("\ufeff"+clean, false)),
		"Windows-1252":       strings.ReplaceAll(clean, "ë", "\xeb"),
		"decomposed":         strings.ReplaceAll(clean, "ë", "e\u0308"),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":   strings.TrimSpace(clean),
		"tabs":               strings.ReplaceAll(clean, ",", "\t"),
		"blanks":             strings.ReplaceAll(clean, ",", "   "),
		"spaces":             strings.ReplaceAll(clean, ",", " , "),
		"decimal commas":     "sep=;\nid;submit;duration;gpu;user\na;0;1.234,5;0,5;zoë\nb;90;93.784;2;bob\n",
		"thousands":          "id,submit,duration,gpu,user\na,0,\"1,234.5\",0.5,zoë\nb,90,\"93,784\",2,bob\n",
		"title and totals":   "Jobs by user, GPU and duration\n,,,,\n" + clean + "\n,,,,\nTotal,90,95018.5,2.5,\n",
		"comments":           "# id,submit,duration\n" + clean + "# the end\n",
		"joined files":       "id,submit,duration,gpu,user\nb,90,93784,2,bob\nid,submit,duration,gpu,user\na,0,1234.5,0.5,zoë\n",
		"other names":        "User Name,Num GPUs,Job ID,Runtime (min),Timestamp,notes\nzoë,500m,a,20.575,0,x\nbob,2,b,1-02:03:04,1m30s,\"y\nz\"\n",
		"dates":              "id,submit,duration,gpu,user\na,13/03/2026 23:59,1234.5,.5,zoë\nb,14/03/2026 00:00:30,93784,2.0,bob\n",
		"zones":              "id,submit,duration,gpu,user\na,2026-03-02T12:00:00+02:00,1234.5,0.5,zoë\nb,2 Mar 2026 5:01:30 AM EST,93784,2,bob\n",
		"Markdown":           "| id | submit | duration | gpu | user |\n|---|---|---|---|---|\n| a | 0 | 1234.5 | 0.5 | zoë |\n| b | 90 | 93784 | 2 | bob |\n",
		"manifest in a cell": "id,submit,duration,gpu,user,manifest\na,0,1234.5,0.5,zoë,\"---\nkind: Job\n{}\"\nb,90,93784,2,bob,\n",
		"JSON lines":         `{"id":"a","submit":0,"duration":1234.5,"gpu":0.5,"user":"zo\u00eb"}` + "\n" + `{"user":"bob","id":"b","submit":90,"duration":93784,"gpu":2}`,
	} {
		t.Run(name, func(t *testing.T) {
			wantJobs(t, mustRead(t, text).Jobs, "id,submit,duration,pods,gpu,user", "a,0,1234.5,1,0.5,zoë", "b,90,93784,1,2,bob")
		})
	}
}

// A blank beside a cell keeps it from the short cut for the usual forms of time.
func TestUsualTimesReadAsPaddedOnes(t *testing.T) {
	seconds := rapid.StringMatching(`[0-9]{1,11}(\.[0-9]{0,7})?|`)
	stamps := rapid.StringMatching(`2026-10-25[T ]0[1-3]:[0-6]0:00(Z|\.5)?|0|`)
	rapid.Check(t, func(t *rapid.T) {
		instant := rapid.SampledFrom([]*rapid.Generator[string]{seconds, stamps}).Draw(t, "clock")
		text := rapid.SampledFrom([]string{"submit,start,duration,limit,gpu", "Submit,Start,Elapsed,Timelimit,AllocTRES"}).Draw(t, "header")
		request := map[bool]string{true: "gres/gpu=1", false: "1"}[strings.HasSuffix(text, "TRES")]
		padded := text
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			cells := []string{instant.Draw(t, "submit"), instant.Draw(t, "start"), seconds.Draw(t, "duration"), seconds.Draw(t, "limit"), request}
			text, padded = text+"\n"+strings.Join(cells, ","), padded+"\n"+strings.Join(cells, " ,")
		}
		options := Options{Zone: rapid.SampledFrom([]string{"", "Europe/Oslo"}).Draw(t, "zone")}
		outcome := func(text string) string {
			trace, err := readTexts(options, text)
			if err != nil {
				return err.Error()
			}
			return fmt.Sprint(asCSV(trace.Jobs), trace.Origin, trace.Warnings)
		}
		if got, want := outcome(text), outcome(padded); got != want {
			t.Fatalf("%q gives\n%s\nand with blanks\n%s", text, got, want)
		}
	})
}

func TestBadInputSaysWhereAndWhatToDo(t *testing.T) {
	const header = "id,submit,duration,gpu\n"
	for _, c := range []struct{ text, where, fix string }{
		{"", "a: the file is empty", "export it again"},
		{"PK\x03\x04", "a: this is a zip", "save the sheet as CSV"},
		{gzipped(header + "a,0,5,1\n")[:30], "a: ", "cut short"},
		{"dear reader\n", "a:1: this is no known kind", "--map"},
		{"id,duration\na,5\n", "a:1: no column gives the submit", "--map submit="},
		{"submit,gpu,GPU\n0,1,2\n", "a:1: two columns", "rename"},
		{header + "a,0,5,1\nb,1,five,1\n", `a:3: duration: "five"`, "write seconds"},
		{header + "a,0,-5,1\n", "a:2: duration", "negative"},
		{header + "a,0,5,NaN\n", "a:2: gpu", "write a number"},
		{header + "a,0,5\n", "a:2: the row has 3 cells", "add the missing"},
		{header + "a,0,1,5,1\n", "a:2: the row has 5 cells", "quotes"},
		{header + "\"a,0,5,1\nb,1,5,1\n", "a:2: a quote is never closed", "close it"},
		{header + "a,0,5,1\nb,1,5,1\na,2,5,1\n", `a:4: id "a" is also on line 2`, "--map id="},
		{header + "a,03/04/2026,5,1\n", "a:2: submit", "--dates dmy"},
		{header + "a,2026-02-30,5,1\n", "a:2: submit", "not a date"},
		{header + "a,2026-03-02,5,1\nb,7,5,1\n", "a:3: submit", "one way"},
		{header + "a,0,\"1,500\",1\n", "a:2: duration", "--decimal"},
		{header + "a,46083.4166666667,5,1\n", "spreadsheet's dates", "submit=submit:excel"},
		{header + "a,77244560000,5,1\n", "a:2: submit", ":ms"},
		{header + strings.Repeat("x", 5<<20), "a:2: the line is longer", "4 MiB"},
		{"submit,pods\n0,0\n", "a:2: pods", "from 1 to"},
		{"submit,pods,gpu\n0,1000,1P\n", "a:2: ", "than can be counted"},
		{"submit,start,end\n0,9,5\n", "a:2: end is before start", "--zone"},
		{"submit,outcome\n0,fine\n", "a:2: outcome", "write succeeded"},
		{"id,submit,after\na,0,b\n", `a:2: job "a" is after "b"`, "correct it"},
		{"id,submit,after\nx,0,a\na,0,b\nb,0,c\nc,0,a\n", `a:3: dependency cycle: "a" after "b" after "c" after "a"`, "remove one"},
		{"{\"items\": [\n{\"kind\": \"Pod\", \"metadata\": {", "a:2: the JSON is cut short", "export it again"},
		{"Warning: old\n{\"items\": []}", "a:1: this line stands before", "remove it"},
		{"kind: Pod\nmetadata: {name: a}\nspec: {priority: high}\n", "a:1: Spec.Priority", "cannot be"},
	} {
		_, err := readTexts(Options{}, c.text)
		wantError(t, err, c.where, c.fix)
	}
}

func TestOptions(t *testing.T) {
	type pairs = map[string]string
	for name, c := range map[string]struct {
		opts Options
		text string
	}{
		"map":                  {Options{Map: pairs{"submit": "when", "duration": "took:min", "gpu": "cards"}}, "when,took,cards,gpus\n0,1,2,9\n3600,25,2,9\n"},
		"map, other way round": {Options{Map: pairs{"when": "submit:ms", "took_min": "duration", "cards": "gpu"}}, "when,took_min,cards\n0,1,2\n3600000,25,2\n"},
		"map drops a column":   {Options{Map: pairs{"id": ""}}, "job_id,name,submit,duration,gpu\nx,x,0,60,2\nx,x,3600,1500,2\n"},
		"spreadsheet days":     {Options{Map: pairs{"submit": "submit:excel"}}, "submit,duration,gpu\n46083.5,60,2\n46083.5416666667,1500,2\n"},
		"columns":              {Options{Columns: []string{"submit", "skip", "duration", "gpu"}}, "0;x;60;2\n3600;y;1500;2\n"},
		"dates":                {Options{Dates: "mdy"}, "submit,duration,gpu\n03/04/2026 23:00,60,2\n03/05/2026,1500,2\n"},
		"decimal":              {Options{Decimal: "comma"}, "submit;duration;gpu\n0;60;2\n3.600;1.500;2,000\n"},
		"zone":                 {Options{Zone: "Europe/Oslo"}, "submit,duration,gpu\n2026-03-29 01:30,60,2\n2026-03-29 03:30,1500,2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			trace, err := readTexts(c.opts, c.text)
			if err != nil {
				t.Fatal(err)
			}
			wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu", "1,0,60,1,2", "2,3600,1500,1,2")
		})
	}
	_, err := readTexts(Options{Map: pairs{"gpu": "card"}}, "submit,cards\n0,2\n")
	wantError(t, err, "--map gpu=card: no table has such a column")
	_, err = readTexts(Options{Map: pairs{"duraton": "took"}}, "submit,took\n0,2\n")
	wantError(t, err, "did you mean duration?")
}

func TestJobCSVDefaultsAndHistory(t *testing.T) {
	trace := mustRead(t, "submit,start,end,outcome,notes\n5,6,16,COMPLETED,\n,1,2,,\n7,8,,,\n9,,,,\n9,,12,cancelled,\n")
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,start,end,outcome", "1,5,10,1,1,6,16,succeeded")
	wantJobs(t, trace.Unfinished, "id,submit,duration,pods,gpu,start,end,outcome", "3,7,,1,1,8,,running", "4,9,,1,1,,,pending")
	wantReport(t, trace.Files[0], `a: job CSV, 1 job from 5 rows; skipped 2 no start, 1 no submit, 1 no end; `+
		`no column gives a request, so each job gets one GPU per pod; columns not read: "notes"`)
	if trace.Latest != 16*units.Second {
		t.Errorf("latest is %v", trace.Latest)
	}
}

func TestTotalsAreSpreadOverNodes(t *testing.T) {
	jobs := mustRead(t, "submit,duration,nodes,gpus,cpus\n0,1,2,16,9\n0,1,3,10,3\n").Jobs
	if even := jobs[0].Shape; even.Pods != 2 || even.Amount(units.GPU) != 8000 || even.Amount(units.CPU) != 4000 {
		t.Errorf("16 GPUs and 9 CPUs on 2 nodes: %+v", even)
	}
	if uneven := jobs[1].Shape; uneven.GPUs() != 10_000 || uneven.Pods != 1 || uneven.Amount(units.GPU) != 4000 || uneven.Others[0].Pods != 2 {
		t.Errorf("10 GPUs on 3 nodes: %+v", uneven)
	}
}

func TestFilesJoin(t *testing.T) {
	trace := mustRead(t,
		"id,submit,duration,gpu,after\nx,2026-03-02T10:00:10Z,5,1,\nsame,2026-03-02T10:00:20Z,5,1,\n",
		"id,submit,duration,gpu,after\nx,2026-03-02T11:00:00+01:00,7,1,\nsame,2026-03-02T10:00:20Z,5,1,\ny,2026-03-02T10:00:30Z,5,1,x\n")
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,after", "x#2,0,7,1,1,", "x,10,5,1,1,", "same,20,5,1,1,", "y,30,5,1,1,x#2")
	wantReport(t, trace.Files[1], "b: job CSV, 2 jobs from 3 rows; skipped 1 repeat; ids that were already taken got a suffix such as #2")
	if got := trace.Origin.Format("15:04:05"); got != "10:00:00" {
		t.Errorf("origin is %s", got)
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"b/1.csv.gz", "a.csv", ".hidden", ".git/x"} {
		text := fmt.Sprintf("submit,duration\n0,%d\n", i+1)
		if i == 0 {
			text = gzipped(text)
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := Expand(dir)
	if err != nil {
		t.Fatal(err)
	}
	wantJobs(t, readFiles(t, Options{}, paths...).Jobs, "id,submit,duration,pods,gpu", "1,0,2,1,1", "2,0,1,1,1")
	_, err = Open(filepath.Join(dir, "missing.csv"))
	wantError(t, err, "missing.csv", "check the path")
}

func TestABlankFileIsNotRecognised(t *testing.T) {
	for _, text := range []string{"", " \n"} {
		source, err := NewSource("a", strings.NewReader(text))
		if err != nil || Recognises(source) {
			t.Errorf("%q is taken for jobs, or fails: %v", text, err)
		}
	}
}

func TestRowsCostNoAllocation(t *testing.T) {
	text := []byte("id,submit,duration,gpu,queue\n")
	for i := range 50_000 {
		text = fmt.Appendf(text, "j%d,%d.000001,%d.5,%d,q%d\n", 50_000-i, i, i, i%8, i%3)
	}
	var trace *Trace
	if allocations := testing.AllocsPerRun(1, func() { trace = mustRead(t, string(text)) }); allocations > 5000 {
		t.Errorf("%v allocations for 50,000 rows", allocations)
	}
	if last := trace.Jobs[49_999]; last.ID != "j1" || last.Submit != 49_999_000_001 || last.Details != nil {
		t.Errorf("the last job is %+v", last)
	}
}

func TestTooManyRowsAreRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.csv")
	// Reading would stop at the first row.
	if err := os.WriteFile(path, []byte("submit\nx\n"+strings.Repeat("0\n", trace.MaxJobs)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := readPaths(Options{}, path)
	wantError(t, err, "jobs.csv: there are more than 20 million jobs")
}
