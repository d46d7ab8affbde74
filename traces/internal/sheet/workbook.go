package sheet

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

func openWorkbook(file []byte) (iter.Seq2[[]string, error], []string, error) {
	// With equal limits, excelize keeps every part in memory.
	book, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, nil, fmt.Errorf("this is a zip archive, or a workbook that is damaged or unzips to over %d MiB (%w); unzip it, or save the sheet as CSV", maxBytes>>20, err)
	}
	name, others := longestSheet(book)
	if name == "" {
		return nil, nil, errors.New("this is a zip archive, or a workbook with no sheet of .xlsx; unzip it, or save the sheet as CSV")
	}
	warnings, err := checkSheets(book)
	if err != nil {
		return nil, nil, damaged(err)
	}
	if len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("the longest sheet, %q, was read, and not %s; to read another, save it as a file of its own", name, cell.Listed(others)))
	}
	props, err := book.GetWorkbookProps()
	if err := errors.Join(err, markTimes(book)); err != nil {
		return nil, nil, damaged(err)
	}
	rows, err := book.Rows(name)
	return func(yield func([]string, error) bool) {
		for rows.Next() {
			row, err := rows.Columns()
			for i := range row {
				row[i] = spellTime(row[i], props.Date1904 != nil && *props.Date1904)
			}
			if !yield(row, err) {
				return
			}
		}
		if err := rows.Error(); err != nil {
			yield(nil, err)
		}
	}, warnings, err
}

// noResult finds a formula that a program wrote and no spreadsheet has worked out.
var noResult = regexp.MustCompile(`</f>(<v ?/>|<v></v>)?</c>`)

// checkSheets finds the faults that excelize does not report.
func checkSheets(book *excelize.File) (warnings []string, err error) {
	for name, part := range book.Pkg.Range {
		text, _ := part.([]byte)
		if isSheet, _ := path.Match("xl/worksheets/*.xml", fmt.Sprint(name)); !isSheet {
			continue
		}
		if !bytes.Contains(text[max(0, len(text)-200):], []byte("worksheet>")) && bytes.Contains(text, []byte("row")) {
			return nil, errors.New("a sheet has no end")
		}
		if noResult.Match(text) {
			warnings = []string{"some formulas have no saved result, and are read as empty; open the workbook in a spreadsheet and save it"}
		}
	}
	return warnings, nil
}

// longestSheet returns the visible sheet with the most rows, and the others that have any.
func longestSheet(book *excelize.File) (longest string, others []string) {
	names := slices.DeleteFunc(book.GetSheetList(), func(name string) bool {
		visible, _ := book.GetSheetVisible(name) // false on error
		return !visible
	})
	if len(names) == 1 {
		return names[0], nil
	}
	most := -1
	for _, name := range names {
		filled := 0
		for rows, err := book.Rows(name); err == nil && rows.Next(); {
			if row, _ := rows.Columns(excelize.Options{RawCellValue: true}); len(row) > 0 { // a fault is told if the sheet is read
				filled++
			}
		}
		if filled > 0 {
			others = append(others, name)
		}
		if filled > most {
			longest, most = name, filled
		}
	}
	return longest, slices.DeleteFunc(others, func(name string) bool { return name == longest })
}

// timeMark starts the number of days that a cell with a date or a time holds.
const timeMark = "days\u2063"

var (
	// notTime finds the parts of a number format whose letters stand for no time: text, colours and locales.
	notTime  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]`)
	timeCode = regexp.MustCompile(`[ydhms]`)
)

// markTimes removes the number formats, since they round and drop seconds. A format of a
// date or a time is replaced by one that shows the number after timeMark.
func markTimes(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	isTime := map[int]bool{}
	// The built-in formats of dates and times: ECMA-376, part 1, 18.8.30.
	for _, span := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} {
		for id := span[0]; id <= span[1]; id++ {
			isTime[id] = true
		}
	}
	for i := 0; book.Styles.NumFmts != nil && i < len(book.Styles.NumFmts.NumFmt); i++ {
		own := book.Styles.NumFmts.NumFmt[i]
		isTime[own.NumFmtID] = timeCode.MatchString(notTime.ReplaceAllString(strings.ToLower(own.FormatCode), ""))
	}
	const marked, none = 200, -1
	styles := book.Styles.CellXfs.Xf
	for i := range styles {
		if id := styles[i].NumFmtID; id != nil && isTime[*id] {
			styles[i].NumFmtID = new(marked)
		} else {
			styles[i].NumFmtID = new(none)
		}
	}
	// NewStyle would do this too, but fails on a workbook that declares no fonts.
	book.Styles.NumFmts = nil
	return xml.Unmarshal(fmt.Appendf(nil, `<numFmts><numFmt numFmtId="%d" formatCode='"%s"0.0000000000'/></numFmts>`, marked, timeMark), &book.Styles.NumFmts)
}

// spellTime writes a marked number as a date or, if it is too small for one since 1970, as a length of time.
func spellTime(text string, from1904 bool) string {
	number, marked := strings.CutPrefix(text, timeMark)
	if !marked {
		return strings.Replace(text, timeMark, "", 1) // below zero, the sign comes first
	}
	days, err := strconv.ParseFloat(number, 64)
	const firstDate, lastDate = 20_000, 400_000
	if err != nil || days > lastDate {
		return number
	}
	if days < firstDate {
		return spellLength(time.Duration(days * 24 * float64(time.Hour)).Round(time.Millisecond))
	}
	day := time.Date(1899, 12, 30+int(days), 0, 0, 0, 0, time.UTC)
	if from1904 {
		day = day.AddDate(0, 0, 1462)
	}
	return day.Add(time.Duration((days - float64(int(days))) * 24 * float64(time.Hour))).Round(time.Millisecond).Format(dateForm)
}

// spellLength writes hours, minutes and seconds, which serve as a time of day too.
func spellLength(d time.Duration) string {
	if d < 0 {
		return d.String()
	}
	return fmt.Sprintf("%02d:%s", int64(d.Hours()), time.Time{}.Add(d%time.Hour).Format("04:05.999999"))
}
