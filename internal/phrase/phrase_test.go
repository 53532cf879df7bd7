package phrase

import "testing"

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Bytes(1_234_000_000), "1.2 GB"},
		{Bytes(-1.0), "0 B"},
		{Count(1234.5), "1,235"},
		{Count(9.96), "10"},
		{Percent(1e-7), "0.00001%"},
		{Percent(0.8), "80%"},
		{Times(2.44), "2.4×"},
		{Money(0.00421), "$0.0042"},
		{Money(-3.1), "-$3.10"},
		{Money(1200), "$1,200"},
		{Plural(1, "query"), "1 query"},
		{Plural(1200, "query"), "1,200 queries"},
		{Plural(2, "row group"), "2 row groups"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{Sentences("", "One.", "", "Two."), "One. Two."},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
