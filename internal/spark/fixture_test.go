package spark

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/spark/connect"
	"floorplan/internal/spark/sparktest"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// openSession connects to the server that the interoperability tests start.
func openSession(t *testing.T) *connect.Session {
	t.Helper()
	session := must(connect.Open(t.Context(), sparktest.Address(t)))(t)
	t.Cleanup(func() {
		if err := session.Close(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return session
}

func must[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

// writeFile writes rows as a file of a table.
func writeFile[Row any](t *testing.T, path string, rows []Row, options ...parquet.WriterOption) table.File {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := parquet.WriteFile(path, rows, options...); err != nil {
		t.Fatal(err)
	}
	return table.File{Location: path, Size: must(os.Stat(path))(t).Size(), Rows: -1, Open: table.Opener(storage.Disk{}, path)}
}

// jobFor lays out files as a table that has the first one's columns.
func jobFor(t *testing.T, spec string, files ...table.File) Job {
	t.Helper()
	f := must(pq.Open(t.Context(), files[0], nil))(t)
	defer f.Close()
	placer := must(layout.Layout{Spec: must(layout.Parse(spec))(t)}.Bind(f.Schema()))(t)
	return Job{Schema: f.Schema(), Files: files, Placer: placer}
}

// awkward has a column of each type that can be a key on Spark.
type awkward struct {
	Flag    *bool                   `parquet:"flag"`
	Small   *int32                  `parquet:"small"`
	Big     *int64                  `parquet:"big"`
	Single  *float32                `parquet:"single"`
	Double  *float64                `parquet:"double"`
	Price   int64                   `parquet:"price,optional,decimal(2:18)"`
	Huge    [16]byte                `parquet:"huge,optional,decimal(10:38)"`
	Day     int32                   `parquet:"day,optional,date"`
	Instant int64                   `parquet:"instant,optional,timestamp(millisecond)"`
	Local   int64                   `parquet:"local,optional,timestamp(microsecond:local)"`
	Text    *string                 "parquet:\"it's; `odd` ${env:HOME} -- é\""
	Bytes   []byte                  `parquet:"bytes,optional"`
	Nested  *struct{ Inner *int64 } `parquet:"nested"`
}

func awkwardRows(random *rand.Rand, n int) []awkward {
	rows := make([]awkward, n)
	for i := range rows {
		float := pick(random, math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1+float64(random.IntN(9))/(1<<30), random.NormFloat64())
		var huge [16]byte
		digits := new(big.Int).Lsh(big.NewInt(random.Int64N(200)-100), pick[uint](random, 0, 100))
		digits.Mod(digits, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(huge[:])
		// From before the Gregorian calendar, and close to a new year.
		seconds := pick[int64](random, -20_000_000_000, 0, 1_704_067_200) + random.Int64N(4_000_000) - 2_000_000
		letters := func() string { return pick(random, "", "a", "Z", "é", "\uffff", "😀", "'", "\\", "\x00", "\xff") }
		rows[i] = awkward{
			Flag:    orNull(random, random.IntN(2) == 0),
			Small:   orNull(random, pick(random, math.MinInt32, math.MaxInt32, random.Int32N(40)-20)),
			Big:     orNull(random, pick(random, math.MinInt64, math.MaxInt64, random.Int64N(4000)-2000)),
			Single:  orNull(random, float32(float)),
			Double:  orNull(random, float),
			Price:   random.Int64N(41) - 20,
			Huge:    huge,
			Day:     int32(seconds/86400) * pick[int32](random, 0, 1, 1, 1),
			Instant: (seconds*1000 + random.Int64N(1000)) * pick[int64](random, 0, 1, 1, 1),
			Local:   (seconds*1_000_000 + random.Int64N(1_000_000)) * pick[int64](random, 0, 1, 1, 1),
			Text:    orNull(random, letters()+letters()+letters()),
			Bytes:   pick(random, nil, []byte(letters()+letters())),
			Nested:  orNull(random, struct{ Inner *int64 }{orNull(random, random.Int64N(10))}),
		}
	}
	return rows
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func orNull[T any](random *rand.Rand, x T) *T { return pick(random, nil, &x, &x, &x, &x, &x) }
