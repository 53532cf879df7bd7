package querylog

import (
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// readParquet gives each leaf a cell. A leaf within a list becomes a JSON array.
func (in *input) readParquet(keys []string, yield func(*Record) bool) error {
	file, err := parquet.OpenFile(in.parquet, in.parquet.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	var names []string
	var leaves []parquet.LeafColumn
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		leaves = append(leaves, leaf)
		names = append(names, strings.ReplaceAll(strings.Join(path, "."), ".list.element", ""))
	}
	record := &Record{file: in.name, header: newHeader(names)}
	if !record.Has(keys...) {
		return missingColumn(keys)
	}
	reader := parquet.NewReader(file)
	defer reader.Close()
	rows, cells := make([]parquet.Row, 64), make([]string, len(leaves))
	for {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			for column, values := range row.Range {
				cells[column] = parquetCell(leaves[column], values)
			}
			if !yield(record.next(cells)) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func parquetCell(leaf parquet.LeafColumn, values []parquet.Value) string {
	if !slices.ContainsFunc(values, func(v parquet.Value) bool { return !v.IsNull() }) {
		return ""
	}
	if leaf.MaxRepetitionLevel == 0 {
		return parquetText(values[0])
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = parquetText(v)
	}
	list, _ := json.Marshal(texts) // Strings always encode.
	return string(list)
}

// parquetText leaves a timestamp as its count of ticks, which parseTime reads.
func parquetText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Int96: // Spark's timestamp: nanoseconds, then a Julian day.
		const julianEpoch = 2440588
		words := v.Int96()
		nanos := int64(words[1])<<32 | int64(words[0])
		return time.Unix(0, nanos).UTC().AddDate(0, 0, int(words[2])-julianEpoch).Format(time.RFC3339Nano)
	case parquet.FixedLenByteArray: // Snowflake's counts are DECIMAL(38, 0).
		return new(big.Int).SetBytes(v.ByteArray()).String()
	default:
		if v.IsNull() {
			return ""
		}
		return v.String()
	}
}
