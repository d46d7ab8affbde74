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

// Both files were written by pyarrow.
func TestUnusualParquet(t *testing.T) {
	trace := readFiles(t, Options{}, "testdata/sheets/unsigned-and-half.parquet")
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,memory,priority", "18446744073709551615,0,60,1,0.125,3Gi,-5", "2,1,60,1,8,1Gi,0")
	wantReport(t, readFiles(t, Options{}, "testdata/sheets/no-rows.parquet").Files[0], "testdata/sheets/no-rows.parquet: job CSV, 0 jobs")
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

// bareWorkbook has only the parts that a workbook must have, and any styles.
func bareWorkbook(t *testing.T, styles, sheet string) string {
	const schemas = "http://schemas.openxmlformats.org/"
	const main, links = ` xmlns="` + schemas + `spreadsheetml/2006/main"`, schemas + "officeDocument/2006/relationships"
	link := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="a" Type="` + links + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	parts := fstest.MapFS{}
	for name, text := range map[string]string{
		"_rels/.rels":                link("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook` + main + ` xmlns:r="` + links + `"><sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/styles.xml":              `<styleSheet` + main + `>` + styles + `</styleSheet>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + main + `><sheetData><row><c t="inlineStr"><is><t>submit</t></is></c><c t="inlineStr"><is><t>gpu</t></is></c></row>` +
			`<row><c s="1"><v>46083.5</v></c>` + sheet,
	} {
		parts[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var out bytes.Buffer
	if w := zip.NewWriter(&out); w.AddFS(parts) != nil || w.Close() != nil {
		t.Fatal("the workbook cannot be zipped")
	}
	return out.String()
}

func TestBareWorkbooks(t *testing.T) {
	const dated, end = `<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>`, `</row></sheetData></worksheet>`
	if got := mustRead(t, bareWorkbook(t, dated, `<c><v>2</v></c>`+end)).Origin.Format(time.DateTime); got != "2026-03-02 12:00:00" {
		t.Errorf("the submit is %s", got)
	}
	wantWarning(t, mustRead(t, bareWorkbook(t, "", `<c><f>1+1</f><v/></c>`+end)), "no saved result")
	_, err := readTexts(Options{}, bareWorkbook(t, dated, `<c><v>2</v></c></row><row><c`))
	wantError(t, err, "cut short")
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
