// Package querylog reads the files that engines export: tables of records, and the query
// histories among them.
package querylog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file decides its format and holds its header.
const headBytes = 64 << 10

var (
	gzipMagic    = []byte("\x1f\x8b")
	parquetMagic = []byte("PAR1")
	// jsonStart allows for the comment or the code fence of a pasted file.
	jsonStart = regexp.MustCompile("^\\s*((//|```).*\\s+)*(\\[\\s*[{\\]]|\\{\\s*\")")
)

// ErrNoColumn means that a file is a table, but not the one expected.
var ErrNoColumn = errors.New("no column is named")

// ErrEmpty means that a file has not even a header, which is how bq saves a result with no rows.
var ErrEmpty = errors.New("the file is empty: export it again")

// ReadFile yields the records of a CSV, JSON, JSON Lines or Parquet file, gzipped or not. The file
// must have one of the key columns, by which its header is told from any title above it. A Record
// is valid until the next one. An error ends the sequence.
func ReadFile(path string, keys ...string) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		in, err := open(path, file)
		if err != nil {
			yield(nil, err)
			return
		}
		in.records(keys)(yield)
	}
}

// input is a file, unpacked.
type input struct {
	name string
	// Either parquet is set, or text is, with its first bytes in head.
	parquet *io.SectionReader
	text    *bufio.Reader
	head    []byte
}

func open(name string, r io.Reader) (*input, error) {
	raw := bufio.NewReaderSize(r, headBytes)
	magic, _ := raw.Peek(len(parquetMagic)) // An error comes again with the next read.
	switch {
	case bytes.HasPrefix(magic, gzipMagic):
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return open(name, unzipped)
	case bytes.Equal(magic, parquetMagic):
		section, err := randomAccess(r, raw)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return &input{name: name, parquet: section}, nil
	}
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &input{name: name, text: text, head: bytes.Clone(head)}, nil
}

// randomAccess reads a regular file where it lies, and a stream into memory.
func randomAccess(source, unread io.Reader) (*io.SectionReader, error) {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), nil
		}
	}
	all, err := io.ReadAll(unread)
	return io.NewSectionReader(bytes.NewReader(all), 0, int64(len(all))), err
}

// extension is that of the file within any gzip, in lower case.
func extension(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// records chooses the format by content, since standard input has no name to go by.
func (in *input) records(keys []string) iter.Seq2[*Record, error] {
	read := in.readCSV
	if in.parquet != nil {
		read = in.readParquet
	} else if jsonStart.Match(in.head) {
		read = in.readJSON
	}
	return func(yield func(*Record, error) bool) {
		if err := read(keys, func(r *Record) bool { return yield(r, nil) }); err != nil {
			yield(nil, fmt.Errorf("%s: %w", in.name, err))
		}
	}
}

func missingColumn(keys []string) error {
	return fmt.Errorf("%w %q", ErrNoColumn, keys[0])
}
