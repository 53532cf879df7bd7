package spark

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

func TestRefusesWhatSparkWouldChange(t *testing.T) {
	withID := func(node parquet.Node) parquet.Node { return parquet.FieldID(node, 7) }
	for cause, node := range map[string]parquet.Node{
		"uint32":           parquet.Uint(32),
		"uuid":             parquet.UUID(),
		"time in":          parquet.Time(parquet.Microsecond),
		"units of 1ns":     parquet.Timestamp(parquet.Nanosecond),
		"units of 1ms":     parquet.TimestampAdjusted(parquet.Millisecond, false),
		"JSON":             parquet.List(parquet.JSON()),
		"fixed-length":     parquet.Leaf(parquet.FixedLenByteArrayType(3)),
		"legacy list":      parquet.Repeated(parquet.Int(32)),
		"nanoseconds":      parquet.Leaf(parquet.Int96Type),
		"field ids inside": parquet.List(withID(parquet.Int(32))),
		"a required field": parquet.Optional(withID(parquet.Group{"x": parquet.Int(32)})),
		"all alike":        parquet.Group{"a": parquet.Timestamp(parquet.Millisecond), "b": parquet.Timestamp(parquet.Microsecond)},
	} {
		file := writeFile(t, filepath.Join(t.TempDir(), "a.parquet"), []any{}, parquet.NewSchema("table", parquet.Group{"culprit": node}))
		_, err := Compile(t.Context(), jobFor(t, "none", file))
		if !errors.Is(err, table.ErrUnsupported) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), `"culprit`) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestTextAndNamesStayInert(t *testing.T) {
	for got, want := range map[string]string{
		text("día 1/a=b"):        `'día 1/a=b'`,
		text("'; ${env:X}\\\n😀"): `'\u0027\u003b \u0024{env:X}\u005c\u000a\ud83d\ude00'`,
		name("total (€)"):        "IDENTIFIER('`total (\\u20ac)`')",
		name("unit price"):       "`unit price`",
		name("a`;--"):            "IDENTIFIER('`a``\\u003b--`')",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	t.Setenv("AZURE_STORAGE_ACCOUNT", "acme")
	for location, want := range map[string]string{
		"/data/t":           "file:///data/t",
		"s3://lake/t":       "s3a://lake/t",
		"gs://lake/t":       "gs://lake/t",
		"azblob://lake/t/u": "abfss://lake@acme.dfs.core.windows.net/t/u",
	} {
		if got := must(addressOf(location))(t).String(); got != want {
			t.Errorf("%s: got %s, want %s", location, got, want)
		}
	}
}

func TestGroupsShareAFileOnlyWhereSparkEndsThemRight(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "a.parquet"), parcels(0, 1))
	for spec, want := range map[string][]int64{
		"partition(id) sort(name)": {400, 70, 70, 5},
		"bucket(3, id)":            {400, 140, 5},
	} {
		p := Program{Job: jobFor(t, spec, file), live: 545}
		p.Sizes = layout.Sizes{GroupRows: 80}
		c := must(p.cut(layout.Census{{value.OfUint(0)}: 400, {value.OfUint(1)}: 140, {value.OfUint(2)}: 5}))(t)
		var got []int64
		for _, file := range c.files {
			got = append(got, file.rows)
		}
		if !slices.Equal(got, want) || c.groupRows != 100 || c.files[len(got)-1].first[0].Word != 2 {
			t.Errorf("%s: got %+v", spec, c)
		}
	}
}
