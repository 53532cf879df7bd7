package findings

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/phrase"
	"floorplan/internal/rewrite"
	"floorplan/internal/sample"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

const (
	// Up to rehearsedGroups are encoded again, and fewer if they hold more than rehearsedBytes.
	rehearsedGroups, rehearsedBytes = 4, 16 << 20
	// leastShrinkage is the part of the bytes read that a better encoding must save to be mentioned.
	leastShrinkage = 0.1
)

// Encoding prices keeping today's order with floorplan's encodings and a codec, by rewriting a few
// row groups in memory. It finds nothing if that saves little.
func (s Subject) Encoding(ctx context.Context, compression string) ([]Finding, error) {
	was, will, groups, err := s.reencode(ctx, compression)
	if err != nil || groups == 0 {
		return nil, err
	}
	var read, saved float64
	savedBy := make([]float64, len(was))
	for column, bytes := range s.readByColumn() {
		if was[column] > 0 {
			savedBy[column] = bytes * (1 - will[column]/was[column])
		}
		read, saved = read+bytes, saved+savedBy[column]
	}
	if saved <= leastShrinkage*read {
		return nil, nil
	}
	most, compression := slices.Index(savedBy, slices.Max(savedBy)), cmp.Or(compression, rewrite.Compressions[0])
	return []Finding{{
		Code: BetterEncoding,
		Message: fmt.Sprintf("With better encodings and %s, a query would read %s less, %s for %s. Most is saved on %s, which shrinks by %s in a trial on %s.",
			compression, phrase.Percent(saved/read), phrase.Bytes(read-saved), phrase.Bytes(read),
			s.Table.Schema[most].Name(), phrase.Percent(1-will[most]/was[most]), phrase.Plural(groups, "row group")),
		Cure:          fmt.Sprintf("Run `floorplan apply --layout none --compression %s`, and give the writer that codec.", compression),
		BytesPerQuery: saved,
	}}, nil
}

// readByColumn splits what the average query reads today among the columns.
func (s Subject) readByColumn() []float64 {
	read := make([]float64, len(s.RowBytes))
	for _, scan := range s.few(s.Scans) {
		rows := s.read(&scan).Rows
		for _, column := range scan.Columns {
			read[column] += scan.Weight * rows * s.RowBytes[column] / max(1, s.Queries)
		}
	}
	return read
}

// reencode gives each scanned column's bytes for a row in a few row groups, as they are and as they would be.
func (s Subject) reencode(ctx context.Context, compression string) (was, will []float64, groups int, err error) {
	job := rewrite.Job{
		Schema: s.Table.Schema, Output: rewrite.Memory{}, Columns: scannedColumns(s.Scans), SkipCheck: true,
		Compression: compression, BasicEncodings: s.Snapshot.Format == table.Iceberg,
	}
	size := s.Table.Size()
	if size.Rows == 0 || len(job.Columns) == 0 {
		return nil, nil, 0, nil
	}
	wanted := min(rehearsedGroups, max(1, int(rehearsedBytes*int64(size.Groups)/size.Bytes)))
	picked, first := sample.Spread(size.Groups, wanted, 0), 0
	before, after := measure.Table{Schema: job.Schema}, measure.Table{Schema: job.Schema}
	for _, file := range s.Table.Files {
		for group, unit := range file.Units {
			if unit.Rows > 0 && slices.Contains(picked, uint32(first+group)) {
				before.Files = append(before.Files, measure.NewFile(file.File, job.Schema, []table.Unit{unit}))
				job.Sizes.GroupRows = max(job.Sizes.GroupRows, unit.Rows)
				job.Parts = append(job.Parts, rewrite.Part{
					Files: []table.File{file.File}, Layout: layout.Layout{Spec: layout.Spec{Kind: layout.None}},
					Groups: func(_, other int) bool { return other == group },
				})
			}
		}
		first += len(file.Units)
	}
	result, err := rewrite.Run(ctx, job)
	for _, written := range result.Files {
		after.Files = append(after.Files, measure.NewFile(written.File(), job.Schema, written.Footer.Units()))
	}
	return before.RowBytes(), after.RowBytes(), len(after.Files), err
}

func scannedColumns(scans []workload.Scan) (columns []int) {
	for _, scan := range scans {
		columns = append(columns, scan.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
