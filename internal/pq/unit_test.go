package pq

import (
	"encoding/binary"
	"math"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

func TestOnlyProofMakesBounds(t *testing.T) {
	eight := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	double := func(f float64) []byte { return eight(math.Float64bits(f)) }
	of := func(v value.Type) column.Type { return column.TypeFor(v) }
	integer, unsigned := of(value.Type{Kind: value.Int, Bits: 64}), of(value.Type{Kind: value.Uint, Bits: 64})
	float, text := of(value.Type{Kind: value.Float, Bits: 64}), of(value.Type{Kind: value.String})
	int96 := column.Type{Physical: format.Int96, Length: 12, Value: value.Type{Kind: value.Timestamp, Unit: time.Microsecond}, MaxDef: 1}
	nothing := value.Bounds{NoNaNs: true}
	between := func(least, most value.Value, noNaNs bool) value.Bounds {
		return value.Bounds{Known: true, Min: least, Max: most, NoNaNs: noNaNs}
	}
	for name, c := range map[string]struct {
		stored column.Type
		stats  meta.Statistics
		want   value.Bounds
	}{
		"no count of NULLs":   {integer, meta.Statistics{}, nothing},
		"no NULLs":            {integer, meta.Statistics{Nulls: thrift.New[int64](0)}, value.Bounds{NoNulls: true, NoNaNs: true}},
		"only NULLs":          {integer, meta.Statistics{Nulls: thrift.New[int64](10)}, value.BoundsOf(value.Null)},
		"legacy, signed":      {integer, meta.Statistics{LegacyMin: eight(1), LegacyMax: eight(2)}, between(value.OfInt(1), value.OfInt(2), true)},
		"legacy, unsigned":    {unsigned, meta.Statistics{LegacyMin: eight(1), LegacyMax: eight(2)}, nothing},
		"legacy text":         {text, meta.Statistics{LegacyMin: []byte("a"), LegacyMax: []byte("z")}, nothing},
		"legacy, one text":    {text, meta.Statistics{LegacyMin: []byte("a"), LegacyMax: []byte("a")}, between(value.OfString("a"), value.OfString("a"), true)},
		"crossed":             {integer, meta.Statistics{Min: eight(2), Max: eight(1)}, nothing},
		"of the wrong length": {integer, meta.Statistics{Min: []byte{1}, Max: []byte{2}}, nothing},
		"INT96":               {int96, meta.Statistics{Min: make([]byte, 12), Max: make([]byte, 12)}, nothing},
		"NaN as a bound":      {float, meta.Statistics{Min: double(1), Max: double(math.NaN())}, value.Bounds{}},
		"no count of NaNs":    {float, meta.Statistics{Min: double(1), Max: double(2)}, between(value.OfFloat(1), value.OfFloat(2), false)},
		"no NaNs":             {float, meta.Statistics{NaNs: thrift.New[int64](0)}, nothing},
	} {
		if got := Bounds(c.stored, c.stats, 10, c.stored.Value); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
	millis := value.Type{Kind: value.Timestamp, Unit: time.Millisecond}
	got := Bounds(of(millis), meta.Statistics{Min: eight(1), Max: eight(2)}, 10, int96.Value)
	if want := between(value.OfInt(1000), value.OfInt(2000), true); got != want {
		t.Errorf("in another unit: %+v, want %+v", got, want)
	}
}

func TestUniteMatchesNamesAndWidens(t *testing.T) {
	named := func(name string, kind value.Kind, bits int) schema.Column {
		return schema.Column{Path: schema.Path{name}, Type: value.Type{Kind: kind, Bits: bits}}
	}
	older := schema.Schema{named("id", value.Int, 32), named("note", value.Opaque, 0)}
	newer := schema.Schema{named("added", value.Bool, 0), named("note", value.String, 0), named("ID", value.Int, 64)}
	united, err := Unite(older, newer)
	if err != nil || len(united) != 3 || united[0].Type.Bits != 64 || united[1].Type.Kind != value.String || united[2].Name() != "added" {
		t.Errorf("got %v, %v", united, err)
	}
	if _, err := Unite(older, schema.Schema{named("id", value.String, 0)}); err == nil {
		t.Error("a number and a string were united")
	}
}
