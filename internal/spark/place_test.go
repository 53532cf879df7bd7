package spark

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"floorplan/internal/layout"
	"floorplan/internal/order"
	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

var seed = flag.Uint64("seed", 1, "draws the rows and layouts of the placement test")

// layouts draws layouts whose cuts are values of the table, so that rows fall right on them.
type layouts struct {
	*rand.Rand
	schema  schema.Schema
	vectors []value.Vector
}

func (l layouts) key(column int) layout.Key {
	return layout.Key{Column: l.schema[column].Path, Type: l.schema[column].Type}
}

func (l layouts) value(column int) value.Value {
	v := l.vectors[column].At(l.IntN(l.vectors[column].Len()))
	if kind := l.schema[column].Type.Kind; kind == value.String && v != value.Null {
		v.Bytes = v.Bytes[:l.IntN(len(v.Bytes)+1)] // a shortened cut may end within a character
	}
	return v
}

func (l layouts) curve(kind layout.Kind, columns []int) layout.Layout {
	curve := layout.Layout{Spec: layout.Spec{Kind: kind}}
	for _, column := range columns {
		axis := layout.Axis{Key: l.key(column)}
		for range l.IntN(40) {
			axis.Cuts = append(axis.Cuts, l.value(column))
		}
		slices.SortFunc(axis.Cuts, value.Compare)
		axis.Cuts = slices.Compact(axis.Cuts)
		for range len(axis.Cuts) + 1 {
			axis.Marks = append(axis.Marks, uint16(l.IntN(1<<layout.AxisBits)))
		}
		slices.Sort(axis.Marks)
		curve.Axes, curve.Spec.Columns = append(curve.Axes, axis), append(curve.Spec.Columns, axis.Column)
	}
	return curve
}

func (l layouts) tree(leaves int) layout.Layout {
	tree := &layout.Tree{}
	for column := range l.schema {
		tree.Keys = append(tree.Keys, l.key(column))
	}
	var grow func(leaves int)
	grow = func(leaves int) {
		if leaves == 1 {
			tree.Nodes = append(tree.Nodes, layout.Node{})
			return
		}
		column, lower := l.IntN(len(l.schema)), 1+l.IntN(leaves-1)
		below := l.value(column)
		tree.Nodes = append(tree.Nodes, layout.Node{Key: column, Below: &below})
		grow(lower)
		grow(leaves - lower)
	}
	grow(leaves)
	return layout.Layout{Spec: layout.Spec{Kind: layout.Learned}, Tree: tree, Within: []schema.Path{l.schema[l.IntN(len(l.schema))].Path}}
}

// all uses every column in every kind of layout that takes it. To spare queries, each bucket layout
// also has a partition: first each sort of period, then each column's values.
func (l layouts) all(t *testing.T) []layout.Layout {
	columns := l.Perm(len(l.schema))
	all := []layout.Layout{
		l.curve(layout.ZOrder, columns[:8]), l.curve(layout.Hilbert, columns[8:]), l.curve(layout.Hilbert, columns[:2]), l.tree(200),
	}
	for _, name := range []string{"day", "instant", "local"} {
		column := must(l.schema.Key(schema.Path{name}))(t)
		grown := l.tree(30)
		grown.Tree.Growth = &layout.Growth{Key: l.key(column), From: value.OfInt(5), Length: pick[uint64](l.Rand, 7, 1e9)}
		all = append(all, grown)
	}
	var partitions []*layout.Partition
	for _, period := range []string{"hour(instant)", "day(local)", "week(instant)", "month(local)", "year(instant)", "week(day)", "month(day)", "range(big, 7)"} {
		partitions = append(partitions, must(layout.Parse("partition("+period+")"))(t).Partition)
	}
	for _, column := range l.schema {
		partitions = append(partitions, &layout.Partition{Column: column.Path})
	}
	for _, hash := range []layout.Hash{layout.SparkHash, layout.IcebergHash} {
		for _, column := range l.schema {
			if hash.Accepts(column.Type) && (hash == layout.SparkHash || column.Type.Kind != value.Decimal) {
				spec := layout.Spec{Kind: layout.Bucket, Buckets: 2 + l.IntN(60), Columns: []schema.Path{column.Path}, Partition: partitions[0]}
				partitions = append(partitions[1:], nil)
				all = append(all, layout.Layout{Spec: spec, Hash: hash})
			}
		}
	}
	return all
}

func TestSparkPlacesRowsAsGoDoes(t *testing.T) {
	session, ctx := openSession(t), t.Context()
	random := rand.New(rand.NewPCG(*seed, 0))
	job := jobFor(t, "none", writeFile(t, filepath.Join(t.TempDir(), "awkward.parquet"), awkwardRows(random, 600)))
	f := must(pq.Open(ctx, job.Files[0], nil))(t)
	defer f.Close()
	draw := layouts{Rand: random, schema: job.Schema}
	for column := range job.Schema {
		draw.vectors = append(draw.vectors, must(f.Vector(0, column))(t))
	}
	if err := execAll(ctx, session, must(Compile(ctx, job))(t).setup); err != nil {
		t.Fatal(err)
	}
	for _, l := range draw.all(t) {
		t.Run(fmt.Sprint(l.Spec, l.Hash), func(t *testing.T) {
			job.Placer = must(l.Bind(job.Schema))(t)
			program := must(Compile(ctx, job))(t)
			if err := session.Exec(ctx, program.placedView()); err != nil {
				t.Fatal(err)
			}
			if there, here := must(program.countThere(ctx, session))(t), must(program.countHere(ctx))(t); !maps.Equal(there, here) {
				t.Errorf("Spark counts the cells as\n%v\nand Go as\n%v", there, here)
			}
			var keyColumns []value.Vector
			for _, column := range job.Placer.Columns() {
				keyColumns = append(keyColumns, draw.vectors[column])
			}
			want := fmt.Sprint(order.Sort(job.Placer.Place(keyColumns)))
			got := must(session.Query(ctx, "SELECT '[' || array_join(sort_array(collect_list(place)).position, ' ') || ']' FROM floorplan_placed"))(t)[0][0]
			if got != want {
				t.Errorf("Spark orders the rows\n%s\nand Go\n%s", got, want)
			}
		})
	}
}
