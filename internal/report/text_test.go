package report

import "testing"

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{Bytes(0), "0 B"}, {Bytes(1_254_000), "1.25 MB"}, {Bytes(-20_500.0), "-20.5 kB"},
		{Plural(1, "query", "queries"), "1 query"}, {Plural(2000, "query", "queries"), "2,000 queries"},
		{Percent(0.12345), "12.3%"}, {Percent(1), "100%"},
		{Change(42, 10), "4.2x less"}, {Change(10, 13), "1.3x more"}, {Change(0, 0), "the same"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestTableAlignsWideLettersAndDisarmsEscapes(t *testing.T) {
	var text Text
	text.Table([]string{"column", ">rows"}, [][]string{{"名前", "5"}, {"a\x1b[2J\nb", "12,000"}})
	want := "  column        rows\n" +
		"  名前             5\n" +
		`  a\x1b[2J b  12,000` + "\n"
	if got := text.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
