package report

import "testing"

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
