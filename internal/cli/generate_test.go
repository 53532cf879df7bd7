package cli

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/rogpeppe/go-internal/testscript"
)

// table FILE ROWS [OPTION...] COLUMN=VALUES... writes a table with 1,000 rows in a row group.
//
// VALUES is serial, cycle:N (row mod N), runs:N (row over N), random:N (below N),
// hot:N (half the rows are 0), narrow:N (32 bits) or text:N.
// The options are -plain (no compression), -unbounded=COLUMN, and -files=N for a FILE with %d in it.
func table(ts *testscript.TestScript, _ bool, args []string) {
	rows, files := number(ts, args[1]), 1
	options := []parquet.WriterOption{parquet.MaxRowsPerRowGroup(1000), parquet.Compression(&parquet.Zstd)}
	group, cells := parquet.Group{}, map[string]func(row int) parquet.Value{}
	for i, arg := range args[2:] {
		switch name, setting, _ := strings.Cut(arg, "="); name {
		case "-plain":
			options = append(options, parquet.Compression(&parquet.Uncompressed))
		case "-unbounded":
			options = append(options, parquet.SkipPageBounds(setting))
		case "-files":
			files = number(ts, setting)
		default:
			group[name], cells[name] = column(ts, setting, rand.New(rand.NewPCG(uint64(i), uint64(rows))))
		}
	}
	names := slices.Sorted(maps.Keys(group))
	for file := range files {
		var out bytes.Buffer
		writer := parquet.NewWriter(&out, append(options, parquet.NewSchema("table", group))...)
		for at := file * rows / files; at < (file+1)*rows/files; at++ {
			row := make(parquet.Row, len(names))
			for i, name := range names {
				row[i] = cells[name](at).Level(0, 0, i)
			}
			_, err := writer.WriteRows([]parquet.Row{row})
			ts.Check(err)
		}
		ts.Check(writer.Close())
		path := ts.MkAbs(strings.ReplaceAll(args[0], "%d", strconv.Itoa(file)))
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		ts.Check(os.WriteFile(path, out.Bytes(), 0o666))
	}
}

func column(ts *testscript.TestScript, values string, random *rand.Rand) (parquet.Node, func(row int) parquet.Value) {
	kind, limit, _ := strings.Cut(values, ":")
	if kind == "serial" {
		return parquet.Int(64), func(row int) parquet.Value { return parquet.ValueOf(int64(row)) }
	}
	below := int64(number(ts, limit))
	switch kind {
	case "hot":
		return parquet.Int(64), func(row int) parquet.Value { return parquet.ValueOf(int64(row%2) * random.Int64N(below)) }
	case "cycle":
		return parquet.Int(64), func(row int) parquet.Value { return parquet.ValueOf(int64(row) % below) }
	case "runs":
		return parquet.Int(64), func(row int) parquet.Value { return parquet.ValueOf(int64(row) / below) }
	case "narrow":
		return parquet.Int(32), func(int) parquet.Value { return parquet.ValueOf(int32(random.Int64N(below))) }
	case "text":
		return parquet.String(), func(int) parquet.Value { return parquet.ValueOf(fmt.Sprint("text ", random.Int64N(below))) }
	}
	return parquet.Int(64), func(int) parquet.Value { return parquet.ValueOf(random.Int64N(below)) }
}

var blank = regexp.MustCompile(`\{\+?\d+\}`)

// log FILE COUNT STATEMENT... writes each statement COUNT times, in turns. In a statement {N}
// becomes a random number below N, and {+N} the last such number plus N.
func log(ts *testscript.TestScript, _ bool, args []string) {
	random, last := rand.New(rand.NewPCG(1, 2)), 0
	var out strings.Builder
	for range number(ts, args[1]) {
		for _, statement := range args[2:] {
			out.WriteString(blank.ReplaceAllStringFunc(statement, func(found string) string {
				n := number(ts, strings.Trim(found, "{}"))
				if found[1] == '+' {
					return strconv.Itoa(last + n)
				}
				last = random.IntN(n)
				return strconv.Itoa(last)
			}) + ";\n")
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(out.String()), 0o666))
}
