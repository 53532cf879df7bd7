package querylog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

const (
	separators = ",\t;|"
	// titleRows is how far down a file its header may be.
	titleRows = 30
)

// readCSV takes the first row that holds a key as the header.
func (in *input) readCSV(keys []string, yield func(*Record) bool) error {
	if len(bytes.TrimSpace(in.head)) == 0 {
		return ErrEmpty
	}
	separator, headerRow := in.findHeader(keys)
	if separator == 0 {
		return missingColumn(keys)
	}
	rows := in.csvReader(transform.NewReader(in.text, newQuoteDoubler(separator, escapesQuotes(in.head, separator))), separator)
	record := &Record{file: in.name}
	for n := 0; ; n++ {
		cells, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case n == headerRow:
			record.header = newHeader(cells)
		case n < headerRow || blank(cells) || strings.HasPrefix(cells[0], "```") || strings.EqualFold(cells[0], "total"):
		case !blank(cells[min(len(cells), len(record.header.names)):]):
			line, _ := rows.FieldPos(0)
			return fmt.Errorf("line %d has more fields than the header: put text that holds %q in double quotes", line, separator)
		case !yield(record.next(cells)):
			return nil
		}
	}
}

// findHeader returns a zero separator when no row holds a key.
func (in *input) findHeader(keys []string) (separator rune, row int) {
	widest := 0
	for _, candidate := range separators {
		rows := in.csvReader(bytes.NewReader(in.head), candidate)
		for n := range titleRows {
			cells, err := rows.Read()
			if err != nil {
				break
			}
			// A title may itself say "Query", so a wider row wins.
			if len(cells) > widest && (&Record{header: newHeader(cells), cells: cells}).Has(keys...) {
				separator, row, widest = candidate, n, len(cells)
			}
		}
	}
	return separator, row
}

func (in *input) csvReader(text io.Reader, separator rune) *csv.Reader {
	if end := bytes.IndexAny(in.head, "\r\n"); end >= 0 && in.head[end] == '\r' && !bytes.HasPrefix(in.head[end:], []byte("\r\n")) {
		text = returnsAsNewlines{text}
	}
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord = separator, -1
	rows.LazyQuotes, rows.ReuseRecord, rows.TrimLeadingSpace = true, true, separator != '\t'
	return rows
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// returnsAsNewlines mends the line ends of Excel for Mac, which encoding/csv does not know.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// escapesQuotes reports whether a quote within a field is written \", as Spark does by default.
func escapesQuotes(head []byte, separator rune) bool {
	strict := func(text io.Reader) bool {
		rows := csv.NewReader(text)
		rows.Comma, rows.FieldsPerRecord = separator, -1
		_, err := rows.ReadAll()
		return !errors.Is(err, csv.ErrBareQuote) && !errors.Is(err, csv.ErrQuote)
	}
	// The head may end within a field, so it is tried with a closing quote too.
	sound := func(text []byte) bool {
		return strict(bytes.NewReader(text)) || strict(bytes.NewReader(append(slices.Clip(text), '"')))
	}
	doubled, _, _ := transform.Bytes(newQuoteDoubler(separator, true), head)
	return bytes.Contains(head, []byte(`\"`)) && !sound(head) && sound(doubled)
}

// quoteDoubler turns the \" that Spark writes by default into "", which encoding/csv knows. If the head
// does not show that habit, it starts at the first \" within a quoted field that cannot be the field's end or half of a pair.
type quoteDoubler struct {
	transform.NopResetter
	separator, last byte
	// quoted is within a quoted field, and closed just after a quote that ends one unless another follows.
	quoted, closed, escaping bool
}

func newQuoteDoubler(separator rune, escaping bool) *quoteDoubler {
	return &quoteDoubler{separator: byte(separator), last: '\n', escaping: escaping}
}

func (q *quoteDoubler) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		c := src[read]
		switch {
		case written+2 > len(dst):
			return written, read, transform.ErrShortDst
		case c == '\\' && q.quoted && read+3 > len(src) && !atEOF:
			return written, read, transform.ErrShortSrc
		case c == '\\' && q.quoted && q.escapes(src[read+1:]):
			if read++; src[read] == '"' {
				dst[written], written = '"', written+1
			}
		case c == '"' && q.quoted:
			q.quoted, q.closed = false, true
		case c == '"':
			q.quoted, q.closed = q.closed || q.ends(q.last), false
		default:
			q.closed = false
		}
		dst[written], q.last, written = src[read], src[read], written+1
	}
	return written, read, nil
}

func (q *quoteDoubler) ends(c byte) bool { return c == q.separator || c == '\n' || c == '\r' }

// escapes reports whether a backslash escapes the first of the bytes after it.
func (q *quoteDoubler) escapes(after []byte) bool {
	q.escaping = q.escaping || len(after) > 1 && after[0] == '"' && after[1] != '"' && !q.ends(after[1])
	return q.escaping && len(after) > 0 && (after[0] == '"' || after[0] == '\\')
}
