package spark

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/pq/codec"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Job is the rewrite of some files of one partition.
type Job struct {
	Schema schema.Schema
	Files  []table.File
	Placer *layout.Placer
	Sizes  layout.Sizes
	// Bloom lists, by schema index, the columns that get Bloom filters.
	Bloom       []int
	Compression string
	SkipCheck   bool
	// BasicEncodings allows only the plain and dictionary encodings, for readers that lack the rest.
	BasicEncodings bool
}

// Program is a job that Spark can do without changing a row or a type.
//
// Every row gets a place: the layout's keys and then its position in the source, so that no two tie
// and a retried task writes the same rows again. Spark counts the rows of each cell, layout.Placer.Cut
// says at which ranks files start, Spark finds the places at those ranks from the keys alone, and then
// it shuffles whole rows once, each file to a task of its own.
type Program struct {
	Job
	// shape is what the new files must hold, and fields the same as Spark declares it.
	shape  *pq.Shape
	fields []pq.Field
	codec  string
	keys   []term
	live   int64
	// setup makes the view floorplan_placed.
	setup []string
}

// settings make a session independent of the cluster's defaults. Substitution goes off before any name is sent.
var settings = []string{
	"spark.sql.variable.substitute = false",
	"spark.sql.caseSensitive = true",
	"spark.sql.session.timeZone = UTC",
	"spark.sql.timestampType = TIMESTAMP_LTZ",
	"spark.sql.ansi.enabled = false", // hashes overflow
	"spark.sql.parser.escapedStringLiterals = false",
	"spark.sql.legacy.allowHashOnMapType = true",
	"spark.sql.legacy.storeAnalyzedPlanForView = true", // or each use of a view lists its files again
	"spark.sql.readSideCharPadding = false",
	"spark.sql.parquet.inferTimestampNTZ.enabled = true",
	"spark.sql.files.maxRecordsPerFile = 0",
	"spark.sql.files.ignoreCorruptFiles = false",
	"spark.sql.files.ignoreMissingFiles = false",
	"spark.sql.parquet.writeLegacyFormat = false",
	"spark.sql.parquet.fieldId.write.enabled = true",
	"spark.sql.parquet.datetimeRebaseModeInRead = CORRECTED",
	"spark.sql.parquet.datetimeRebaseModeInWrite = CORRECTED",
	"spark.sql.parquet.int96RebaseModeInRead = CORRECTED",
	"spark.sql.parquet.int96RebaseModeInWrite = CORRECTED",
}

// Compile reads the job's footers, and refuses whatever Spark could not keep.
func Compile(ctx context.Context, job Job) (p *Program, err error) {
	p = &Program{Job: job}
	if p.codec, err = codecName(job.Compression); err != nil {
		return nil, err
	}
	inputs, err := p.readInputs(ctx)
	if err != nil {
		return nil, err
	}
	timestamps, err := timestampSetting(p.fields)
	if err != nil {
		return nil, err
	}
	if p.keys, err = (placement{job.Placer, job.Schema, p.column}).keys(); err != nil {
		return nil, err
	}
	source, err := sourceView(inputs)
	if err != nil {
		return nil, err
	}
	set := mapped(append(slices.Clip(settings), "spark.sql.parquet.outputTimestampType = "+timestamps), func(s string) string { return "SET " + s })
	p.setup = append(set, source, p.placedView())
	return p, nil
}

func codecName(compression string) (string, error) {
	found, err := codec.Named(compression)
	if found == format.Brotli {
		return "", refuse("brotli needs a jar that Spark does not ship")
	}
	return strings.ToLower(found.String()), err
}

// placeFields make a row's place. Spark sorts NULL first within a struct, so a flag precedes each key.
func (p *Program) placeFields() (values, types string) {
	for i, key := range p.keys {
		values += fmt.Sprintf("k%d IS NULL AS n%[1]d, k%[1]d, ", i)
		types += fmt.Sprintf("n%d BOOLEAN, k%[1]d %s, ", i, key.sqlType)
	}
	return values + "file, position", types + "file INT, position BIGINT"
}

func (p *Program) placedView() string {
	var keys strings.Builder
	for i, key := range p.keys {
		fmt.Fprintf(&keys, ",\n  %s AS k%d", key.sql, i)
	}
	place, _ := p.placeFields()
	return fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW floorplan_placed AS\nSELECT *, struct(%s) AS place FROM (SELECT *%s\nFROM floorplan_source)", place, &keys)
}

// findStarts sets floorplan_starts to the first place of each file but the first. Ranking all rows in
// one task would not scale, so a sample of places parts them into slices that are ranked side by side.
func (p *Program) findStarts(c cut) []string {
	_, types := p.placeFields()
	declared := func(variable string) string {
		return fmt.Sprintf("DECLARE OR REPLACE VARIABLE %s ARRAY<STRUCT<%s>>", variable, types)
	}
	if len(c.files) == 1 {
		return nil
	}
	ranks := []int64{1}
	for _, file := range c.files[:len(c.files)-1] {
		ranks = append(ranks, ranks[len(ranks)-1]+file.rows)
	}
	sampled := len(c.files)
	return []string{
		declared("floorplan_slices"),
		fmt.Sprintf(`SET VARIABLE floorplan_slices = (SELECT slice(sort_array(collect_list(place)), 1, %d) FROM floorplan_placed
WHERE pmod(xxhash64(file, position), %dL) = 0)`, 2*sampled, p.live/int64(sampled)),
		declared("floorplan_starts"),
		fmt.Sprintf(`SET VARIABLE floorplan_starts = (
WITH sliced AS (SELECT place, %s AS slice FROM floorplan_placed),
  before AS (SELECT slice, sum(count(*)) OVER (ORDER BY slice) - count(*) AS skipped FROM sliced GROUP BY slice),
  ranked AS (SELECT place, slice, row_number() OVER (PARTITION BY slice ORDER BY place) AS within FROM sliced),
  wanted AS (SELECT explode(%s) AS rank)
SELECT /*+ BROADCAST(before, wanted) */ sort_array(collect_list(place))
FROM ranked JOIN before USING (slice) JOIN wanted ON rank = skipped + within)`,
			// Unless it is bound first, Spark works the place out again at each step of the search.
			let("sought", "place", countAtMost("floorplan_slices", 2*sampled, "sought")), numbers(ranks[1:])),
	}
}

// routes gives, for each of n tasks, a number that Spark's hash partitioning sends there.
func routes(n int) []int64 {
	found, missing := make([]int64, n), n
	for next := int64(1); missing > 0; {
		tries := value.Vector{Type: value.Type{Kind: value.Int, Bits: 64}}
		for range n {
			tries.Append(value.OfInt(next))
			next++
		}
		for i, task := range layout.SparkHash.Buckets(&tries, n).Words {
			if found[task] == 0 {
				found[task], missing = tries.At(i).Int(), missing-1
			}
		}
	}
	return found
}

// writerOptions leave the ending of row groups to their row count alone.
func (p *Program) writerOptions(c cut) string {
	options := []string{
		"compression " + text(p.codec),
		fmt.Sprintf("'parquet.block.row.count.limit' '%d'", min(c.groupRows, math.MaxInt32)),
		fmt.Sprintf("'parquet.block.size' '%d'", math.MaxInt32),
		"'parquet.writer.max-padding' '0'",
		"'parquet.bloom.filter.adaptive.enabled' 'true'",
	}
	// Version 2 has the delta encodings, which halve ordered numbers. It would also use one on
	// fixed-length values, which the local rewriter avoids for other readers' sake.
	fixed := func(leaf pq.ShapeLeaf) bool {
		return leaf.Type.Physical == format.Int96 || leaf.Type.Value.Kind == value.Decimal && leaf.Type.Value.Wide()
	}
	if !p.BasicEncodings && !slices.ContainsFunc(p.shape.Leaves[:p.shape.Written], fixed) {
		options = append(options, "'parquet.writer.version' 'v2'")
	}
	for _, leaf := range p.shape.Leaves[:p.shape.Written] {
		if leaf.Bloom || slices.Contains(p.Bloom, leaf.Column) {
			options = append(options, text("parquet.bloom.filter.enabled#"+leaf.Path.String())+" 'true'")
		}
	}
	return join(options)
}

// writeFolder replaces what is in a folder with the new files, and makes floorplan_target a view of them.
func (p *Program) writeFolder(folder address, c cut) []string {
	overwrite := fmt.Sprintf("INSERT OVERWRITE DIRECTORY %s USING parquet\nOPTIONS (%s)\n", text(folder.String()), p.writerOptions(c))
	view := fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW floorplan_target USING parquet\nOPTIONS (path %s, __globPaths__ 'false'", text(folder.String()))
	if !hasIDs(p.fields) {
		return []string{overwrite + p.sorted(c), view + ")"}
	}
	// SQL has no word for a field id. A file of no rows is given them, and lends them to a view of its folder.
	shape := text(jsonSchema(pq.Field{Form: pq.Struct, Fields: p.fields}))
	return []string{
		overwrite + "SELECT shape.* FROM (SELECT from_json(STRING(id), " + shape + ") AS shape FROM range(0))",
		view + ", " + p.writerOptions(c) + ")",
		"INSERT OVERWRITE floorplan_target\n" + p.sorted(c),
	}
}

func (p *Program) aliases() string {
	aliases := make([]string, len(p.fields))
	for i := range aliases {
		aliases[i] = alias(i)
	}
	return join(aliases)
}

// sorted selects the rows so that task n holds those of file n, whose name then starts with part-n.
func (p *Program) sorted(c cut) string {
	named := make([]string, len(p.fields))
	for i, field := range p.fields {
		named[i] = alias(i) + " AS " + name(field.Name)
	}
	return fmt.Sprintf(`SELECT %s FROM (
  SELECT * FROM (SELECT /*+ REPARTITION(%d, route) */ * FROM (
    SELECT %s, place, get(%s, %s) AS route FROM floorplan_placed))
  SORT BY place)`, join(named), len(c.files), p.aliases(), numbers(routes(len(c.files))), countAtMost("floorplan_starts", len(c.files)-1, "place"))
}

// check fails unless both sides have the rows that the footers count, and the same sum of whole rows' hashes.
func (p *Program) check(target string) string {
	var hashed []string
	for i, field := range p.fields {
		// Spark's hash passes over NULL, so it would not see one move.
		nulls := alias(i) + " IS NULL"
		if field.Form != pq.Leaf {
			nulls = "STRING(" + alias(i) + ")"
		}
		hashed = append(hashed, alias(i), nulls)
	}
	digest := fmt.Sprintf("SELECT count(*) AS total, sum(CAST(xxhash64(%s) AS DECIMAL(28, 0))) AS digest", join(hashed))
	return fmt.Sprintf(`SELECT IF(old.total = %[1]d AND new.total = %[1]d AND old.digest = new.digest, 'the rows are the same',
  raise_error('the rows written differ from the rows read')) AS checked
FROM (%[2]s FROM floorplan_source) AS old
CROSS JOIN (%[2]s FROM %[3]s AS written(%[4]s)) AS new`, p.live, digest, target, p.aliases())
}
