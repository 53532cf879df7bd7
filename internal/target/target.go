// Package target describes what reads a table: what it prunes with, which layouts it allows, and
// what a read costs it. The search knows engines only through these descriptions.
package target

import (
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
)

// Target is an engine, or a warehouse. All prune by partition and by each unit's min and max.
type Target struct {
	Name string
	// What else it prunes with.
	PageIndexes  bool
	BloomFilters bool
	// JoinRanges says that the least and greatest key of a join's other side reach the scan.
	JoinRanges bool
	// InfersRanges says that it derives a < 5 from a < b AND b < 5.
	InfersRanges bool
	// BucketedJoins says that it joins tables bucketed alike without a shuffle.
	BucketedJoins bool
	// SparkBuckets says that it knows Spark's hash, by which plain Parquet is bucketed.
	SparkBuckets bool

	// Kinds and Grains are the layouts and time partitions that the search may propose.
	Kinds  []layout.Kind
	Grains []layout.Grain
	// MaxKeys bounds the columns of a sort or a curve, and MaxPartitions the periods; 0 is no limit.
	MaxKeys, MaxPartitions int
	// AllowsKey and AllowsPartition, when set, say which columns may take each role.
	AllowsKey, AllowsPartition func(schema.Column) bool

	// OpenBytes, SkipBytes and ValueBytes are what opening a unit, passing over one and
	// decoding a value cost a query, as the bytes that it could have read in that time. They set the
	// size of units. The generic ones are fitted to DuckDB on a local disk.
	OpenBytes, SkipBytes, ValueBytes float64
	// ChunkBytes adds to SkipBytes for each of the table's columns, which all have a place in the footer.
	ChunkBytes float64
	// MinScanBytes is the least that one scan is charged.
	MinScanBytes float64
	// GroupBytes is the most that a row group should store, and FileBytes a file.
	GroupBytes, FileBytes int64
}

const mebibyte = 1 << 20

// Generic is any Parquet reader: row-group min/max and partitions.
func Generic() Target {
	return Target{
		Name:       "generic",
		Kinds:      []layout.Kind{layout.Sort, layout.ZOrder, layout.Hilbert, layout.Learned},
		Grains:     layout.Grains,
		MaxKeys:    4,
		OpenBytes:  30_000,
		SkipBytes:  6_000,
		ChunkBytes: 1_500,
		ValueBytes: 4,
		GroupBytes: 128 * mebibyte,
		FileBytes:  512 * mebibyte,
	}
}

func engines() []Target {
	duckdb, spark, trino := Generic(), Generic(), Generic()
	duckdb.Name, duckdb.BloomFilters, duckdb.JoinRanges, duckdb.InfersRanges = "duckdb", true, true, true
	spark.Name, spark.BloomFilters, spark.PageIndexes, spark.BucketedJoins = "spark", true, true, true
	trino.Name, trino.BloomFilters, trino.PageIndexes, trino.JoinRanges, trino.BucketedJoins = "trino", true, true, true, true
	spark.SparkBuckets = true
	// These read from object stores as a rule, where each range costs a round trip.
	spark.OpenBytes, trino.OpenBytes = mebibyte, mebibyte
	return []Target{Generic(), duckdb, spark, trino}
}

// Names lists the engines.
func Names() []string {
	var names []string
	for _, engine := range engines() {
		names = append(names, engine.Name)
	}
	return names
}

// Named finds an engine. The empty name is the generic one.
func Named(name string) (Target, error) {
	if name == "" {
		return Generic(), nil
	}
	if i := slices.Index(Names(), strings.ToLower(name)); i >= 0 {
		return engines()[i], nil
	}
	return Target{}, fmt.Errorf("unknown engine %q: choose one of %s", name, strings.Join(Names(), ", "))
}
