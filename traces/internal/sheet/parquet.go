package sheet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// maxRows is a little over the jobs that may be read.
const maxRows = 21_000_000

// A speller writes one value of a column.
type speller func(parquet.Value) string

func openParquet(content []byte) (iter.Seq2[[]string, error], []string, error) {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, damaged(err)
	}
	if file.NumRows() > maxRows {
		return nil, nil, fmt.Errorf("it has %d rows, which is over the limit of 20 million; export a shorter period", file.NumRows())
	}
	var names []string
	var spellers []speller
	lengths := durationUnits(file)
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...) // the schema gave this path
		at := slices.IndexFunc(path[1:], func(step string) bool { return step == "list" || step == "array" })
		if at >= 0 && len(path) <= at+3 {
			path = path[:at+1] // after.list.element is the column after
		}
		names, spellers = append(names, strings.Join(path, ".")), append(spellers, spellerOf(leaf.Node.Type(), lengths[path[0]]))
	}
	// The library's types leave out FLOAT16.
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for i, leaf := range leaves {
		if _, isHalf := leaf.LogicalType.Value.(*format.Float16Type); isHalf {
			spellers[i] = spellHalf
		}
	}
	return func(yield func([]string, error) bool) {
		if !yield(names, nil) || file.NumRows() == 0 { // the library fails on an empty row group
			return
		}
		reader, batch, cells := parquet.NewReader(file), make([]parquet.Row, 64), make([]string, len(names))
		for {
			n, err := reader.ReadRows(batch)
			for _, row := range batch[:n] {
				spellRow(cells, row, spellers)
				if !yield(cells, nil) {
					return
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
			}
			if err != nil || n == 0 {
				return
			}
		}
	}, nil, nil
}

// spellRow joins the values of a list by blanks. A list of fractions is a series of measurements, and is left out.
func spellRow(cells []string, row parquet.Row, spellers []speller) {
	clear(cells)
	row.Range(func(column int, values []parquet.Value) bool {
		switch first := values[0]; {
		case len(values) == 1 && !first.IsNull():
			cells[column] = spellers[column](first)
		case len(values) > 1 && first.Kind() != parquet.Double && first.Kind() != parquet.Float:
			var words []string
			for _, value := range values {
				if !value.IsNull() {
					words = append(words, spellers[column](value))
				}
			}
			cells[column] = strings.Join(words, " ")
		}
		return true
	})
}

// spellerOf follows Parquet's LogicalTypes.md. length is the unit of a column of durations, or 0.
func spellerOf(t parquet.Type, length time.Duration) speller {
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.TimestampType:
		perSecond, form := int64(time.Second/logical.Unit.Value.Duration()), dateForm
		if logical.IsAdjustedToUTC {
			form += "Z"
		}
		return func(v parquet.Value) string {
			return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)).UTC().Format(form)
		}
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(whole(v)*86400, 0).UTC().Format(time.DateOnly) }
	case *format.TimeType:
		length = logical.Unit.Value.Duration()
	case *format.IntType:
		if !logical.IsSigned {
			return spellUnsigned
		}
	case *format.DecimalType:
		return func(v parquet.Value) string { return spellDecimal(v, min(max(int(logical.Scale), 0), 76)) }
	}
	if length > 0 {
		return func(v parquet.Value) string {
			if time.Duration(whole(v)).Abs() > 1<<62/length {
				return strconv.FormatFloat(float64(whole(v))*length.Seconds(), 'f', 0, 64) + "s"
			}
			return spellLength(time.Duration(whole(v)) * length)
		}
	}
	return spellPlain
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func spellPlain(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Int96: // the timestamps of Spark and Hive: nanoseconds, then a Julian day
		const julian1970 = 2440588
		parts := v.Int96()
		return time.Unix((int64(parts[2])-julian1970)*86400, parts.Int64()).UTC().Format(dateForm + "Z")
	case parquet.Float:
		return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.FormatFloat(v.Double(), 'f', -1, 64)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if text := v.ByteArray(); !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return fmt.Sprintf("%x", text)
		}
	case parquet.Boolean, parquet.Int32, parquet.Int64:
	}
	return v.String()
}

func spellUnsigned(v parquet.Value) string {
	if v.Kind() == parquet.Int32 {
		return strconv.FormatUint(uint64(v.Uint32()), 10)
	}
	return strconv.FormatUint(v.Uint64(), 10)
}

// spellHalf reads IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
func spellHalf(v parquet.Value) string {
	bits := uint32(binary.LittleEndian.Uint16(v.ByteArray()))
	value := math.Float32frombits(bits>>15<<31|bits&0x7fff<<13) * 0x1p112 // the two exponents' biases differ by 112
	if bits&0x7c00 == 0x7c00 {
		return "NaN"
	}
	return spellPlain(parquet.FloatValue(value))
}

func spellDecimal(v parquet.Value, scale int) string {
	digits := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(whole(v))
	} else {
		packed := v.ByteArray()
		digits.SetBytes(packed)
		if len(packed) > 0 && packed[0] >= 0x80 { // negative, in two's complement
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(packed))))
		}
	}
	return new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

// durationUnits finds the columns of durations. Parquet has no such type: pandas and polars write
// plain integers, and the unit in Arrow's schema (Message.fbs and Schema.fbs).
func durationUnits(file *parquet.File) map[string]time.Duration {
	text, _ := file.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(message) < 16 {
		return nil
	}
	message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff"))[4:] // a mark and the length
	const headerSlot, fieldsSlot, nameSlot, kindSlot, typeSlot, unitSlot, duration = 8, 6, 4, 8, 10, 4, 18
	at := func(t flatbuffers.Table, slot flatbuffers.VOffsetT) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(slot))
	}
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	var schema flatbuffers.Table
	root.Union(&schema, at(root, headerSlot))
	found, fields := map[string]time.Duration{}, at(schema, fieldsSlot)
	for i := range schema.VectorLen(fields) {
		field := flatbuffers.Table{Bytes: message, Pos: schema.Indirect(schema.Vector(fields) + 4*flatbuffers.UOffsetT(i))}
		if field.GetByteSlot(kindSlot, 0) == duration {
			var kind flatbuffers.Table
			field.Union(&kind, at(field, typeSlot))
			found[field.String(field.Pos+at(field, nameSlot))] = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, 1}[kind.GetInt16Slot(unitSlot, 1)]
		}
	}
	return found
}
