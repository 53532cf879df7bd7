package iceberg

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"pgregory.net/rapid"

	"floorplan/internal/seeded"
	"floorplan/internal/storage/cloud"
	"floorplan/internal/table"
	"floorplan/internal/table/tabletest"
	"floorplan/internal/value"
)

var someTypes = []ice.Type{
	ice.PrimitiveTypes.Bool, ice.PrimitiveTypes.Int32, ice.PrimitiveTypes.Int64, ice.PrimitiveTypes.Float32, ice.PrimitiveTypes.Float64,
	ice.PrimitiveTypes.Date, ice.PrimitiveTypes.Time, ice.PrimitiveTypes.Timestamp, ice.PrimitiveTypes.TimestampTzNs,
	ice.PrimitiveTypes.String, ice.PrimitiveTypes.Binary, ice.PrimitiveTypes.UUID, ice.DecimalTypeOf(9, 2), ice.DecimalTypeOf(38, 4),
}

func drawValue(t *rapid.T, of value.Type) value.Value {
	switch of.Kind {
	case value.Bool:
		return value.OfBool(rapid.Bool().Draw(t, "value"))
	case value.Int:
		return value.OfInt(rapid.Int64Range(math.MinInt64>>(64-of.Bits), math.MaxInt64>>(64-of.Bits)).Draw(t, "value"))
	case value.Float:
		return value.OfFloat(float64(rapid.Float32().Draw(t, "value")))
	case value.Decimal:
		v, _ := of.OfUnscaled(big.NewInt(rapid.Int64Range(-9e8, 9e8).Draw(t, "value")))
		return v
	case value.Date:
		return value.OfInt(rapid.Int64Range(-1e5, 1e5).Draw(t, "value"))
	case value.Time, value.Timestamp:
		return value.OfInt(rapid.Int64Range(-4e15, 4e15).Draw(t, "value"))
	case value.UUID:
		return value.OfString(string(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "value")))
	default:
		return value.OfString(rapid.String().Draw(t, "value"))
	}
}

func TestAPartitionProvesOnlyWhatIsTrue(t *testing.T) {
	for _, field := range someTypes {
		for _, name := range []string{"identity", "truncate[3]", "year", "month", "day", "hour", "bucket[5]"} {
			transform, err := ice.ParseTransform(name)
			must(t, err)
			if !transform.CanTransform(field) {
				continue
			}
			t.Run(fmt.Sprint(name, " of ", field), func(t *testing.T) {
				seeded.Check(t, func(t *rapid.T) {
					v := drawValue(t, typeOf(field))
					if back, ok := decode(field, encodeLower(typeOf(field), v)); v != back || !ok {
						t.Fatalf("%v was read back as %v", v, back)
					}
					held, err := transformed(transform, field, v)
					b := provenBy(transform, typeOf(field), held)
					if err != nil || !b.NoNulls || b.Known && (v.Less(b.Min) || b.Max.Less(v)) {
						t.Fatalf("%v lies outside %+v (%v)", v, b, err)
					}
				})
			})
		}
	}
}

func TestAMonthBoundsItsTimes(t *testing.T) {
	stamp := typeOf(ice.PrimitiveTypes.Timestamp)
	b := provenBy(ice.MonthTransform{}, stamp, int32(54*12+1))
	if got := stamp.Format(b.Min) + " to " + stamp.Format(b.Max); got != "2024-02-01 00:00:00 to 2024-02-29 23:59:59.999999" {
		t.Error(got)
	}
}

func TestBoundsFromBeforeAColumnWasWidened(t *testing.T) {
	if v, ok := decode(ice.PrimitiveTypes.Int64, []byte{0xfe, 0xff, 0xff, 0xff}); !ok || v.Int() != -2 {
		t.Errorf("an int reads as the long %d", v.Int())
	}
	if v, ok := decode(ice.PrimitiveTypes.Float64, []byte{0, 0, 0xc0, 0x3f}); !ok || v.Float() != 1.5 {
		t.Errorf("a float reads as the double %g", v.Float())
	}
}

func TestNewFilesGetTheMetricsThatTheTableAsksFor(t *testing.T) {
	const prefix = "https://example.com/"
	for mode, want := range map[string]string{
		"": "https://example. https://example/", "truncate(3)": "htt htu", "Full": prefix + "a " + prefix + "b", "counts": " ", "none": " ",
	} {
		t.Run("mode "+mode, func(t *testing.T) {
			t.Parallel()
			l := lakeAt(t, cloud.New(), tabletest.Root(t), nil)
			l.AddNote()
			if mode != "" {
				l.commit(func(tx *icetable.Transaction) error {
					return tx.SetProperties(ice.Properties{metricsProperty("note"): mode})
				})
			}
			l.Append([]tabletest.Row{{ID: 1, Region: "eu", Shift: "x", Note: prefix + "b"}, {ID: 2, Region: "eu", Shift: "x", Note: prefix + "a"}})
			l.rewrite(l.job("sort(id)"))
			snapshot := l.snapshot()
			b := snapshot.Files[0].Bounds[4]
			if got := b.Min.Bytes + " " + b.Max.Bytes; got != want || b.NoNulls != (mode != "none") {
				t.Errorf("the bounds are %+v, want %q", b, want)
			}
			if cure := snapshot.Cure(4); cure != "ALTER TABLE `db`.`events` SET TBLPROPERTIES ('write.metadata.metrics.column.note' = 'full');" {
				t.Error(cure)
			}
		})
	}
}

func TestOnlyTheFirstColumnsHaveMetricsByDefault(t *testing.T) {
	t.Parallel()
	kept := newLake(t, ice.Properties{inferredColumnsKey: "1"}).snapshot().Statistics
	if kept[0].Omitted || !kept[1].Omitted {
		t.Errorf("%+v", kept)
	}
}

func TestAFileOutsideItsPartitionIsNotCommitted(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	snapshot := l.snapshot()
	job := tabletest.JobFor(t, snapshot, "partition(range(id, 10))")
	replacement, err := snapshot.Begin(t.Context(), table.Intent{Layout: job.Plan.Layout.Spec, Repartition: true})
	must(t, err)
	defer replacement.Close(t.Context())
	staged, writer, err := replacement.Create(t.Context(), table.Place{Like: snapshot.Files[0], Period: value.OfInt(2)})
	must(t, err)
	written, err := writer.Write(tabletest.Parquet(t, []tabletest.Row{rowOf(2), rowOf(12)}))
	must(t, err)
	must(t, writer.Close())
	staged.Size, staged.Rows = int64(written), 2
	expectError(t, replacement.Commit(t.Context(), table.Change{Removed: snapshot.Files[:1], Added: []table.Staged{staged}}), "outside its partition")
}

func TestOddNamesStayTextInTheStatement(t *testing.T) {
	t.Parallel()
	snapshot := newLake(t, nil).snapshot()
	spec := tabletest.JobFor(t, snapshot, `sort(id, "it's; ${x}")`).Plan.Layout.Spec
	if sql := snapshot.Native.Statement(spec, 1000).SQL; !strings.Contains(sql, "sort_order => '`id` ASC NULLS LAST, `it\\u0027s\\u003b \\u0024{x}` ASC NULLS LAST'") {
		t.Error(sql)
	}
}
