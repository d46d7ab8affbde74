package traces

import (
	"archive/zip"
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/xuri/excelize/v2"
)

// The files were written by pandas, pyarrow and openpyxl. The workbook shows only each
// submit's day and whole GPUs; the Parquet files keep their durations' units in Arrow's schema.
var sheetFiles = []string{"testdata/sheets/pandas.parquet", "testdata/sheets/int96.parquet", "testdata/sheets/openpyxl.xlsx"}

func TestWorkbooksAndParquet(t *testing.T) {
	t.Setenv("TMPDIR", "/nonexistent")
	for i, file := range sheetFiles {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		source, err := Opener{FS: fstest.MapFS{"upload": {Data: content}}, Encoding: "gbk"}.Open("upload")
		if err != nil {
			t.Fatal(err)
		}
		trace, err := Read([]*Source{source}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,user", "a,0,600,1,1,zoë", `"b, ""2""",61.5,108001,1,0.125,`, "c,86400,45,1,8,bo")
		if got, want := trace.Origin.Format(time.DateTime), [...]string{"2026-03-02 07:00:00", "2026-03-02 08:00:00", "2026-03-02 08:00:00"}[i]; got != want {
			t.Errorf("%s starts at %s, want %s", file, got, want)
		}
		if warned := strings.Contains(strings.Join(trace.Warnings, ""), `"Jobs", was read, and not "About"`); warned != strings.HasSuffix(file, "xlsx") {
			t.Errorf("%s: warnings %q", file, trace.Warnings)
		}
		_, err = readTexts(Options{}, string(content[:len(content)/2]))
		wantError(t, err, "a: ", "damaged")
	}
}

func TestWorkbookOf1904(t *testing.T) {
	book := excelize.NewFile()
	date, err := book.NewStyle(&excelize.Style{NumFmt: 22})
	for _, err := range []error{
		err, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
		book.SetSheetRow("Sheet1", "A1", &[]any{"submit", "duration", "gpu"}), book.SetSheetRow("Sheet1", "A2", &[]any{44621.5, 60, 1}),
		book.SetSheetRow("Sheet1", "A5", &[]any{44622.5, "soon", 1}), book.SetCellStyle("Sheet1", "A2", "A5", date),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	saved := func() string {
		out, err := book.WriteToBuffer()
		if err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	_, err = readTexts(Options{}, saved())
	wantError(t, err, "a:5:", "soon")
	if err := book.SetCellInt("Sheet1", "B5", 5); err != nil {
		t.Fatal(err)
	}
	if got := mustRead(t, saved()).Origin.Format(time.DateTime); got != "2026-03-02 12:00:00" {
		t.Errorf("the first submit is %s", got)
	}
}

func TestZipThatIsNoWorkbook(t *testing.T) {
	for size, want := range map[uint64]string{0: "zip archive", 1 << 30: "over 512 MiB"} {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		if _, err := w.CreateRaw(&zip.FileHeader{Name: "jobs.csv", UncompressedSize64: size}); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		_, err := readTexts(Options{}, out.String())
		wantError(t, err, want)
	}
}

func FuzzReadSheets(f *testing.F) {
	var seeds []string
	for _, file := range sheetFiles {
		content, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		seeds = append(seeds, string(content))
	}
	fuzzRead(f, seeds...)
}
