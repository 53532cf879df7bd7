package layout

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"floorplan/internal/schema"
	"floorplan/internal/seeded"
	"floorplan/internal/value"
)

var (
	long    = value.Type{Kind: value.Int, Bits: 64}
	double  = value.Type{Kind: value.Float, Bits: 64}
	text    = value.Type{Kind: value.String}
	micros  = value.Type{Kind: value.Timestamp, Unit: time.Microsecond}
	columns = schema.Schema{{Path: schema.Path{"x"}, Type: double}, {Path: schema.Path{"s"}, Type: text}, {Path: schema.Path{"ts"}, Type: micros}}
)

func bind(t rapid.TB, l Layout) *Placer {
	t.Helper()
	placer, err := l.Bind(columns)
	if err != nil {
		t.Fatal(err)
	}
	return placer
}

func parsed(t *testing.T, kind value.Type, texts ...string) value.Vector {
	t.Helper()
	v := value.Vector{Type: kind}
	for _, each := range texts {
		x, err := kind.Parse(each)
		if err != nil {
			t.Fatal(err)
		}
		v.Append(x)
	}
	return v
}

func TestHilbertCurveMovesOneStepAtATime(t *testing.T) {
	for n := 2; n <= 5; n++ {
		const bits = 3
		at := make([][]int, 1<<(bits*n))
		steps := HilbertSteps(n)
		for z := range at {
			index, state, point := 0, 0, make([]int, n)
			for level := bits - 1; level >= 0; level-- {
				digit := z >> (level * n) & (1<<n - 1)
				step := steps[state<<n|digit]
				index, state = index<<n|int(step.Digit), int(step.State)
				for axis := range point {
					point[axis] |= digit >> axis & 1 << level
				}
			}
			at[index] = point
		}
		for i := 1; i < len(at); i++ {
			distance := 0
			for axis := range n {
				distance += max(at[i][axis]-at[i-1][axis], at[i-1][axis]-at[i][axis])
			}
			if distance != 1 {
				t.Fatalf("%d columns: the curve jumps from %v to %v", n, at[i-1], at[i])
			}
		}
	}
}

func TestPeriodsStartInUTCAndWeeksOnMonday(t *testing.T) {
	times := parsed(t, micros, "1969-12-31 23:59:59.999999", "2024-02-29 12:30:00", "2024-03-01 00:00:00")
	for grain, starts := range map[Grain][]string{
		Hour:  {"1969-12-31 23:00:00", "2024-02-29 12:00:00", "2024-03-01"},
		Day:   {"1969-12-31", "2024-02-29", "2024-03-01"},
		Week:  {"1969-12-29", "2024-02-26", "2024-02-26"},
		Month: {"1969-12-01", "2024-02-01", "2024-03-01"},
		Year:  {"1969-01-01", "2024-01-01", "2024-01-01"},
	} {
		placer := bind(t, Layout{Spec: Spec{Partition: &Partition{Column: schema.Path{"ts"}, Grain: grain}}})
		if got := placer.Place([]value.Vector{times})[0]; !slices.Equal(got.Words, parsed(t, micros, starts...).Words) {
			t.Errorf("%s: got %s, ...", grain, micros.Format(got.At(0)))
		}
	}
}

func TestBucketsMatchTheEngines(t *testing.T) {
	const n = math.MaxInt32
	// The figures are Spark's hash(34L), and the examples in Iceberg's specification.
	for _, c := range []struct {
		hash   Hash
		vector value.Vector
		want   uint64
	}{
		{SparkHash, parsed(t, long, "34"), n - 691554788},
		{SparkHash, value.VectorOf(long, value.Null), sparkSeed},
		{IcebergHash, parsed(t, long, "34"), 2017239379},
		{IcebergHash, parsed(t, text, "iceberg"), 1210000089},
		{IcebergHash, parsed(t, value.Type{Kind: value.Decimal, Precision: 9, Scale: 2}, "14.20"), -500754589 & n},
		{IcebergHash, parsed(t, micros, "2017-11-16T22:31:08"), -2047944441 & n},
	} {
		if got := c.hash.Buckets(&c.vector, n).Words[0]; got != c.want {
			t.Errorf("%q hash of a %s: got %d, want %d", c.hash, c.vector.Type, got, c.want)
		}
	}
}

func TestEveryRowHasALeaf(t *testing.T) {
	tree := &Tree{
		Keys: []Key{{schema.Path{"x"}, double}, {schema.Path{"s"}, text}},
		Nodes: []Node{
			{Below: new(value.OfFloat(0))}, {Key: 1, Below: new(value.OfString("m"))}, {}, {},
			{Below: &value.Null}, {}, {},
		},
	}
	x := parsed(t, double, "-Inf", "-1", "-1", "0", "1e300", "NaN")
	s := parsed(t, text, "", "m")
	x.Append(value.Null)
	for range 5 {
		s.Append(value.Null)
	}
	got := bind(t, Layout{Spec: Spec{Kind: Learned}, Tree: tree}).Place([]value.Vector{x, s})[0].Words
	if want := []uint64{0, 1, 1, 2, 2, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("got leaves %v, want %v", got, want)
	}
	for _, nodes := range [][]Node{nil, tree.Nodes[:6], append(tree.Nodes, Node{}), {{Key: 2, Below: &value.Null}, {}, {}}} {
		if _, err := (Layout{Spec: Spec{Kind: Learned}, Tree: &Tree{Keys: tree.Keys, Nodes: nodes}}).Bind(columns); err == nil {
			t.Errorf("a damaged tree of %d nodes was accepted", len(nodes))
		}
	}
}

func drawNodes(t *rapid.T, leaves int) []Node {
	if leaves == 1 {
		return []Node{{}}
	}
	lower := rapid.IntRange(1, leaves-1).Draw(t, "lower leaves")
	return slices.Concat([]Node{{Below: &value.NaN}}, drawNodes(t, lower), drawNodes(t, leaves-lower))
}

func treeOf(t *rapid.T, leaves int) *Placer {
	return bind(t, Layout{Spec: Spec{Kind: Learned}, Tree: &Tree{Keys: []Key{{schema.Path{"x"}, double}}, Nodes: drawNodes(t, leaves)}})
}

func TestCutKeepsEveryRowWithinTheBudget(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		leaves := rapid.IntRange(1, 30).Draw(t, "leaves")
		placer := treeOf(t, leaves)
		sizes := Sizes{GroupRows: rapid.Int64Range(1, 400).Draw(t, "group rows"), FileRows: rapid.Int64Range(0, 3000).Draw(t, "file rows")}
		var cells []Cell
		fenceAt := map[int64]bool{}
		for range rapid.IntRange(1, 3).Draw(t, "fences") {
			fence := true
			for leaf := range leaves {
				if rows := rapid.Int64Range(0, 1000).Draw(t, "rows"); rows > 0 {
					fenceAt[rowsIn(cells)] = fence
					cells, fence = append(cells, Cell{Rows: rows, NewFence: fence, Leaf: leaf}), false
				}
			}
		}
		var rows int64
		groups := placer.Cut(cells, sizes)
		for _, group := range groups {
			if group.Rows < 1 || fenceAt[rows] && !group.NewFile {
				t.Fatalf("group %+v at row %d", group, rows)
			}
			delete(fenceAt, rows)
			rows += group.Rows
		}
		for at, fence := range fenceAt {
			if fence {
				t.Fatalf("a group spans the fence at row %d", at)
			}
		}
		if rows != rowsIn(cells) || int64(len(groups)) > ceilDiv(rows, sizes.GroupRows)+2 {
			t.Fatalf("%d rows in %d groups, from %d", rows, len(groups), rowsIn(cells))
		}
	})
}

func TestCutGivesEachLeafOfTheRightSizeOneGroup(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var cells []Cell
		for leaf := range rapid.IntRange(1, 20).Draw(t, "pairs") {
			rows := rapid.Int64Range(25, 175).Draw(t, "rows")
			cells = append(cells, Cell{Rows: rows, Leaf: 2 * leaf}, Cell{Rows: 200 - rows, Leaf: 2*leaf + 1})
		}
		groups := treeOf(t, len(cells)).Cut(cells, Sizes{GroupRows: 100, FileRows: 500})
		if !slices.EqualFunc(groups, cells, func(g Group, c Cell) bool { return g.Rows == c.Rows && !g.Mixed }) {
			t.Fatalf("%v became %v", cells, groups)
		}
	})
}

func TestCutMakesEvenGroupsAndFilesOfASort(t *testing.T) {
	got := bind(t, Layout{Spec: Spec{Kind: Sort, Columns: []schema.Path{{"x"}}}}).Cut([]Cell{{Rows: 370}}, Sizes{GroupRows: 100, FileRows: 200})
	if want := []Group{{Rows: 93, NewFile: true}, {Rows: 93}, {Rows: 92, NewFile: true}, {Rows: 92}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
