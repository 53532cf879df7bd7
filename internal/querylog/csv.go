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
	text := io.Reader(in.text)
	if escapesQuotes(in.head, separator) {
		text = transform.NewReader(text, quoteDoubler{})
	}
	rows := in.csvReader(text, separator)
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
	doubled, _, _ := transform.Bytes(quoteDoubler{}, head)
	return bytes.Contains(head, []byte(`\"`)) && !sound(head) && sound(doubled)
}

// quoteDoubler turns \" into "", which encoding/csv knows, and \\ into \.
type quoteDoubler struct{ transform.NopResetter }

func (quoteDoubler) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		switch next := src[min(read+1, len(src)):min(read+2, len(src))]; {
		case written+2 > len(dst):
			return written, read, transform.ErrShortDst
		case src[read] != '\\':
		case len(next) == 0 && !atEOF:
			return written, read, transform.ErrShortSrc
		case string(next) == `"`:
			dst[written], written, read = '"', written+1, read+1
		case string(next) == `\`:
			read++
		}
		dst[written], written = src[read], written+1
	}
	return written, read, nil
}
