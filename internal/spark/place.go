package spark

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// placement writes in SQL what layout.Placer.Place computes.
type placement struct {
	*layout.Placer
	schema schema.Schema
	// column refers to a leaf of the schema.
	column func(index int) string
}

// find gives a column that the Placer was bound to, which therefore exists.
func (p placement) find(path schema.Path) (column string, t value.Type) {
	index := p.schema.Under(path)[0]
	return p.column(index), p.schema[index].Type
}

// keys are those of Place, one for one.
func (p placement) keys() ([]term, error) {
	var keys []term
	if p.Spec.Partition != nil {
		keys = append(keys, p.period(*p.Spec.Partition))
	}
	switch {
	case p.Leaves():
		if p.Tree.Growth != nil {
			keys = append(keys, p.era(*p.Tree.Growth))
		}
		keys = append(keys, p.leaf())
	case p.Spec.Fitted() != nil:
		keys = append(keys, p.curve())
	case p.Spec.Kind == layout.Bucket:
		bucket, err := p.bucket()
		if err != nil {
			return nil, err
		}
		keys = append(keys, bucket)
	}
	for _, column := range p.SortedBy() {
		keys = append(keys, ordered(p.column(column), p.schema[column].Type))
	}
	return keys, nil
}

func (p placement) period(partition layout.Partition) term {
	column, t := p.find(partition.Column)
	x := ordered(column, t)
	switch {
	case partition.Width != 0:
		rest := fmt.Sprintf("pmod(%s, %dL)", x.sql, partition.Width)
		return whole("greatest(%s, %dL + %s) - %[3]s", x.sql, int64(math.MinInt64), rest)
	case partition.Grain == layout.Identity:
		return x
	case t.Kind == value.Timestamp:
		return ordered(fmt.Sprintf("date_trunc('%s', %s)", partition.Grain, column), t)
	case partition.Grain == layout.Day:
		return x
	}
	return ordered(fmt.Sprintf("trunc(%s, '%s')", column, partition.Grain), t)
}

func (p placement) era(growth layout.Growth) term {
	column, t := p.find(growth.Column)
	x, from := ordered(column, t).sql, literal(t, growth.From)
	return whole("IF(%[1]s >= %[2]s, 1 + (%[1]s - %[2]s) DIV %[3]d DIV %[4]dL, 0)", x, from, max(t.Unit/time.Microsecond, 1), growth.Length)
}

// leaf nests a CASE for each lower subtree. A comparison with NULL fails, so NULL goes upward.
func (p placement) leaf() term {
	var sql strings.Builder
	nodes, leaves := p.Tree.Nodes, 0
	var subtree func()
	subtree = func() {
		cuts := 0
		for ; nodes[0].Below != nil; cuts++ {
			if cuts == 0 {
				sql.WriteString("CASE ")
			}
			fmt.Fprintf(&sql, "WHEN %s THEN ", p.below(nodes[0]))
			nodes = nodes[1:]
			subtree()
			sql.WriteString("\n    ")
		}
		if cuts > 0 {
			fmt.Fprintf(&sql, "ELSE %d END", leaves)
		} else {
			fmt.Fprint(&sql, leaves)
		}
		nodes, leaves = nodes[1:], leaves+1
	}
	subtree()
	return whole("BIGINT(%s)", &sql)
}

func (p placement) below(cut layout.Node) string {
	column, t := p.find(p.Tree.Keys[cut.Key].Column)
	if *cut.Below == value.Null {
		return column + " IS NOT NULL"
	}
	return ordered(column, t).sql + " < " + literal(t, *cut.Below)
}

func (p placement) curve() term {
	n := len(p.Axes)
	shares := make([]string, n)
	for i, axis := range p.Axes {
		column, t := p.find(axis.Column)
		cuts := slices.DeleteFunc(slices.Clone(axis.Cuts), func(cut value.Value) bool { return cut == value.Null })
		array := "array(" + list(cuts, func(cut value.Value) string { return literal(t, cut) }) + ")"
		shares[i] = fmt.Sprintf("get(%s, IF(%s IS NULL, %d, %s))",
			numbers(axis.Spread(i, n)), column, len(axis.Cuts), countAtMost(array, len(cuts), ordered(column, t).sql))
	}
	zorder := strings.Join(shares, "\n    | ")
	if p.Spec.Kind == layout.ZOrder {
		return whole("(%s)", zorder)
	}
	return hilbert(zorder, n)
}

// let names a value within an expression, which only a lambda can do.
func let(name, bound, body string) string {
	return fmt.Sprintf("transform(array(%s), %s -> %s)[0]", bound, name, body)
}

// hilbert runs layout.HilbertSteps over a Z-order key, carrying the key and the state. A step is
// stored as the next state, ready to index with, and in its low bits the change to the digit.
func hilbert(zorder string, n int) term {
	mask := 1<<n - 1
	var steps []int
	for i, step := range layout.HilbertSteps(n) {
		steps = append(steps, int(step.State)<<n|(i&mask^int(step.Digit)))
	}
	move := let("step", fmt.Sprintf("get(%s, INT(now[1] | (shiftright(now[0], shift) & %d)))", numbers(steps), mask),
		fmt.Sprintf("array(now[0] ^ shiftleft(step & %d, shift), step & ~%[1]d)", mask))
	return whole("aggregate(sequence(%d, 0, -%d), array(%s, 0L),\n    (now, shift) -> %s)[0]", (layout.CurveBits(n)-1)*n, n, zorder, move)
}

func (p placement) bucket() (term, error) {
	column, t := p.find(p.Spec.Columns[0])
	if p.Hash == layout.SparkHash {
		return whole("BIGINT(pmod(hash(%s), %d))", column, p.Spec.Buckets), nil
	}
	x := ordered(column, t).sql
	var hash string
	switch {
	case t.Kind == value.Decimal:
		return term{}, refuse("the key of these Iceberg buckets is a decimal")
	case t.Wide():
		hash = murmur(x)
	default:
		hash = fmt.Sprintf("hash(%d, %s)", zeroSeed, x)
	}
	return whole("IF(%s IS NULL, NULL, BIGINT((%s & %d) %% %d))", column, hash, math.MaxInt32, p.Spec.Buckets), nil
}

// zeroSeed is the integer that Spark hashes to 0. Each argument's hash seeds the next, so after it
// Spark's hash of a long is Iceberg's.
const zeroSeed = -1693959553

// murmur is the standard Murmur3 of a binary. Spark's own differs in the bytes after the last whole block.
func murmur(data string) string {
	rotate := func(x string, by int) string {
		return let("r", x, fmt.Sprintf("shiftleft(r, %d) | shiftrightunsigned(r, %d)", by, 32-by))
	}
	fold := func(x string, by int) string { return let("f", x, fmt.Sprintf("f ^ shiftrightunsigned(f, %d)", by)) }
	times := func(x string, factor uint32) string { return fmt.Sprintf("(%s) * %d", x, int32(factor)) }

	block := fmt.Sprintf("aggregate(array(4, 3, 2, 1), 0, (k, b) -> k * 256 + INT(conv('0' || hex(substr(%s, 4 * i + b, 1)), 16, 10)))", data)
	mixed := "h ^ " + times(rotate(times(block, 0xcc9e2d51), 15), 0x1b873593)
	blocks := fmt.Sprintf("INT(length(%s) DIV 4)", data)
	step := let("m", mixed, fmt.Sprintf("IF(i = %s, m, %s * 5 - %d)", blocks, rotate("m", 13), 1<<32-0xe6546b64))
	hash := fmt.Sprintf("aggregate(sequence(0, %s), 0, (h, i) -> %s) ^ length(%s)", blocks, step, data)
	return fold(times(fold(times(fold(hash, 16), 0x85ebca6b), 13), 0xc2b2ae35), 16)
}
