package querylog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func describe(t *testing.T, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var rows []string
	for r, err := range ReadFile(path, "query") {
		if err != nil {
			return "", err
		}
		rows = append(rows, fmt.Sprintf("%s|%d|%s|%v", r.Text("query"), r.Int("total_bytes"),
			r.Time("ran").Format(time.DateTime), r.Texts("tables.id")))
		if r.Err() != nil {
			return "", r.Err()
		}
	}
	return strings.Join(rows, "\n"), nil
}

func TestEveryFormatGivesTheSameRecord(t *testing.T) {
	const object = `{"query": "SELECT '}', b", "total_bytes": "22000", "ran": "2026-08-13 12:00:00 UTC", "tables": [{"id": "t"}]}`
	var zipped, columnar bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	fmt.Fprint(zip, object)
	type table struct {
		ID string `parquet:"id"`
	}
	type row struct {
		Query      string
		TotalBytes int64
		Ran        time.Time
		Tables     []table `parquet:"tables,list"`
	}
	rows := []row{{"SELECT '}', b", 22000, time.Date(2026, 8, 13, 12, 0, 0, 0, time.UTC), []table{{"t"}}}}
	if err := parquet.Write(&columnar, rows); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	const tables = `"[{""id"": ""t""}]"`
	for name, content := range map[string]string{
		"lines":    object + "\n\n",
		"array":    "\ufeff[\n" + object + ",\n]",
		"envelope": `{"Rows": [` + object + `], "Next": null}`,
		"gzip":     zipped.String(),
		"parquet":  columnar.String(),
		"csv":      "query,total_bytes,ran,tables\r\n\"SELECT '}', b\",2.2E+04,1786622400000," + tables,
		"titled":   "Query\n\nQuery;Total Bytes;RAN;tables;\n;;;;\nSELECT '}', b;22.000;13.08.2026 12:00;" + tables + ";\n",
		"mac":      "query,total_bytes,ran,tables,note\r\"SELECT '}', b\",22000,2026/08/13 12:00," + tables + ",\"a\nb\"\rTotal,22000\r",
		"tabs":     "ran\tquery\ttotal_bytes\ttables\r2026-08-13 14:00:00 Europe/Oslo\tSELECT '}', b\t22,000\t" + tables,
	} {
		got, err := describe(t, content)
		if want := "SELECT '}', b|22000|2026-08-13 12:00:00|[t]"; got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestBadFilesNameTheirCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                             "empty",
		"a,b\n1,2":                     `no column is named "query"`,
		`{"a": 1}`:                     `no column is named "query"`,
		`{"query": "a"} {"query": "b`:  "record 2 is not valid JSON",
		"query,ran\nx,01/02/2026":      "ambiguous",
		"query,total_bytes\nx,NaN":     "total_bytes is \"NaN\"",
		"query,ran\nSELECT a, b, c,\n": "line 2 has more fields",
	} {
		if _, err := describe(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
