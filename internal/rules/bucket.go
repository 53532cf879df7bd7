package rules

import (
	"cmp"
	"fmt"
	"math"

	"floorplan/internal/phrase"
)

const (
	// DefaultBroadcastBytes is Spark's: a side this small is copied to every task, with no shuffle.
	DefaultBroadcastBytes = 10 << 20
	// maxSkew is the largest bucket over the mean at which Spark would split a shuffled partition,
	// which it cannot do to a bucket.
	maxSkew = 5
	// shuffleCost is a shuffled byte in scanned ones: it is written, sent and read again.
	shuffleCost = 3
	// A bucket is a task's work, and there are enough for a small cluster but not a flood of files.
	bucketBytes            = 256 << 20
	minBuckets, maxBuckets = 16, 1024
)

// Join is an equi-join of two tables that is run again and again.
type Join struct {
	// Key is this table's column, and Other the table that it is joined to.
	Key   string `json:"key"`
	Other string `json:"other"`
	// Bytes and OtherBytes are the tables' sizes.
	Bytes      float64 `json:"bytes"`
	OtherBytes float64 `json:"other_bytes"`
	// ShuffledBytes is what one run of the join moves, from both sides.
	ShuffledBytes float64 `json:"shuffled_bytes_per_join"`
	// HotShare is the commonest key's part of the rows, on the side where that is larger.
	HotShare float64 `json:"hot_share"`
	// BroadcastBytes, when not zero, replaces DefaultBroadcastBytes.
	BroadcastBytes float64 `json:"-"`
	// Obstacle, if set, says why the engine would shuffle buckets anyway.
	Obstacle string `json:"-"`
	// LostBytes is how much more the tables' filters would read in buckets, for each run of the join.
	LostBytes float64 `json:"lost_bytes_per_join"`
}

// Refusal is the stable code of why a join is not to be bucketed.
type Refusal string

// The refusals.
const (
	HotKey         Refusal = "hot_key"
	SmallSide      Refusal = "small_side"
	ShufflesAnyway Refusal = "shuffles_anyway"
	FiltersLose    Refusal = "filters_lose"
)

// Bucketing is what bucketing both sides of a join would do.
type Bucketing struct {
	Join
	// Buckets is one count for both tables.
	Buckets int `json:"buckets"`
	// LargestShare is the largest bucket's part of the rows, and Skew its size over the mean.
	LargestShare float64 `json:"largest_bucket_share"`
	Skew         float64 `json:"skew"`
	// Refusal is empty when bucketing is advised.
	Refusal Refusal `json:"refusal,omitempty"`
}

// Bucket weighs bucketing both sides. A hot key lands in one bucket, with its part of the rest.
func (j Join) Bucket() Bucketing {
	wanted := math.Exp2(math.Ceil(math.Log2(max(j.Bytes, j.OtherBytes) / bucketBytes)))
	buckets := min(max(wanted, minBuckets), maxBuckets)
	b := Bucketing{Join: j, Buckets: int(buckets), LargestShare: j.HotShare + (1-j.HotShare)/buckets}
	b.Skew = b.LargestShare * buckets
	switch {
	case min(j.Bytes, j.OtherBytes) <= cmp.Or(j.BroadcastBytes, DefaultBroadcastBytes):
		b.Refusal = SmallSide
	case j.Obstacle != "":
		b.Refusal = ShufflesAnyway
	case b.Skew > maxSkew:
		b.Refusal = HotKey
	case j.LostBytes > shuffleCost*j.ShuffledBytes:
		b.Refusal = FiltersLose
	}
	return b
}

// askJoin is the second rule, for joins.
func (d *Decision) askJoin(f Figures) {
	if f.Join != nil {
		b := f.Join.Bucket()
		d.Bucketing, d.Steps = &b, append(d.Steps, b.Step())
	}
}

// Step gives the advice or the refusal, with its figures.
func (b Bucketing) Step() Step {
	step := Step{Rule: "bucket", Question: fmt.Sprintf("Bucket the join with %s?", b.Other)}
	skew := fmt.Sprintf("largest of %d buckets holds %s of the rows, %s the mean.", b.Buckets, phrase.Percent(b.LargestShare), phrase.Times(b.Skew))
	switch b.Refusal {
	case SmallSide:
		step.Answer = fmt.Sprintf("No: one side is %s, which engines broadcast with no shuffle.", phrase.Bytes(min(b.Bytes, b.OtherBytes)))
	case ShufflesAnyway:
		step.Answer = "No: " + b.Obstacle + "."
	case FiltersLose:
		step.Answer = fmt.Sprintf("No: it would save a shuffle of %s a join, but filters would read %s more for each.", phrase.Bytes(b.ShuffledBytes), phrase.Bytes(b.LostBytes))
	case HotKey:
		step.Answer = fmt.Sprintf("No: one value of %s has %s of the rows, so the %s", b.Key, phrase.Percent(b.HotShare), skew)
		step.Detail = "A hot key lands in one bucket and cannot be spread. Filter it out, or salt it, first."
	default:
		step.Answer = fmt.Sprintf("Yes: %d buckets on %s, in both, save a shuffle of %s a join.", b.Buckets, b.Key, phrase.Bytes(b.ShuffledBytes))
		step.Detail = "The " + skew + " Both tables are bound to that count for life: every writer must keep it, and a new count rewrites both." +
			" Only an engine such as Spark gains, and only once its catalog declares the buckets."
	}
	return step
}
