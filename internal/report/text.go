// Package report writes results for people: as text for a terminal, and as a page.
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Text gathers a report for a terminal. Whatever it is given stays text: only Text adds escapes.
type Text struct {
	// Colour allows bold and coloured lines.
	Colour bool
	lines  strings.Builder
}

const (
	bold  = "\x1b[1m"
	faint = "\x1b[2m"
	green = "\x1b[1;32m"
	plain = "\x1b[0m"
)

// Line adds one line.
func (t *Text) Line(format string, args ...any) { t.add("", fmt.Sprintf(format, args...)) }

// Verdict adds the line that a reader in a hurry should see.
func (t *Text) Verdict(format string, args ...any) { t.add(green, fmt.Sprintf(format, args...)) }

// Note adds a line of small print.
func (t *Text) Note(format string, args ...any) { t.add(faint, fmt.Sprintf(format, args...)) }

// Heading starts a section.
func (t *Text) Heading(format string, args ...any) {
	t.Gap()
	t.add(bold, fmt.Sprintf(format, args...))
}

// Gap adds an empty line, unless the report is empty.
func (t *Text) Gap() {
	if t.lines.Len() > 0 {
		t.lines.WriteByte('\n')
	}
}

// Table adds indented columns. A title that starts with ">" aligns its column to the right, and a
// header of empty titles is left out.
func (t *Text) Table(header []string, rows [][]string) {
	titles, right := make([]string, len(header)), make([]bool, len(header))
	for i, title := range header {
		titles[i], right[i] = strings.CutPrefix(title, ">")
	}
	widths := make([]int, len(header))
	for _, row := range append([][]string{titles}, rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(Safe(cell)))
		}
	}
	align := func(row []string) string {
		var line strings.Builder
		for i, cell := range row {
			fill := runewidth.FillRight
			if right[i] {
				fill = runewidth.FillLeft
			}
			line.WriteString("  " + fill(Safe(cell), widths[i]))
		}
		return strings.TrimRight(line.String(), " ")
	}
	if line := align(titles); line != "" {
		t.add(faint, line)
	}
	for _, row := range rows {
		t.add("", align(row))
	}
}

func (t *Text) add(style, line string) {
	if line = Safe(line); t.Colour && style != "" {
		line = style + line + plain
	}
	t.lines.WriteString(line + "\n")
}

func (t *Text) String() string { return t.lines.String() }

// WriteTo writes the report out.
func (t *Text) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, t.String())
	return int64(n), err
}

// Safe makes any text one line that a terminal shows and does not obey.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			safe.WriteByte(' ')
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Clip shortens text, such as a query, to a number of columns.
func Clip(text string, width int) string { return runewidth.Truncate(Safe(text), width, "...") }
