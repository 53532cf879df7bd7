package querylog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"floorplan/internal/sql/lex"
)

// Source is a log: a file or a folder of SQL or of histories.
type Source struct {
	// Path only names the log in messages when there is a Reader.
	Path   string
	Reader io.Reader
	// Dialect is for logs that imply none. It defaults to DuckDB's.
	Dialect lex.Dialect
	Columns Columns
}

// Columns name a history's columns, where they are not the usual ones.
type Columns struct{ Query, Time, Bytes string }

// Omission is why an entry does not count.
type Omission string

// The omissions.
const (
	Failed       Omission = "failed"
	Unfinished   Omission = "unfinished"
	CacheHit     Omission = "cache_hit"
	ScriptParent Omission = "script_parent"
	NoText       Omission = "no_text"
	// NoQuery is for statements that read and write no rows, which only parsing tells.
	NoQuery Omission = "not_a_query"
)

// Entry is one row of a history, or one statement of a file of SQL.
type Entry struct {
	SQL     string
	Dialect lex.Dialect
	LeftOut Omission
	// The rest is zero where the log does not say.
	Ran                              time.Time
	Bytes, WrittenBytes, WrittenRows int64
	// Runs is set by logs that list a statement once, with a count.
	Runs int64
	// Namespace is the session's catalog and schema.
	Namespace [2]string
	// Arguments are the values of the statement's question marks, as SQL.
	Arguments []string
	// Continues says that it shares the last entry's session, and InScript that it is a part of a
	// script whose variables it may use.
	Continues, InScript bool
	// Record is the history's row, for its other columns.
	Record *Record
}

var logExtensions = []string{".sql", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".txt", ".log", ""}

// Read calls visit with each entry of a log, until it returns an error.
func Read(s Source, visit func(Entry) error) error {
	if s.Reader != nil {
		return s.read(visit)
	}
	paths, err := logFiles(s.Path)
	if err != nil {
		return err
	}
	for _, s.Path = range paths {
		if err := s.readFile(visit); err != nil {
			return err
		}
	}
	return nil
}

// logFiles lists a folder's logs in order, less what tools leave beside them.
func logFiles(root string) ([]string, error) {
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no query log at %s: check --queries", root)
	} else if err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var paths []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "_SUCCESS"); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && !entry.IsDir() && slices.Contains(logExtensions, extension(path)):
			paths = append(paths, filepath.Join(root, path))
		}
		return err
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s holds no query log: floorplan reads .sql, .csv, .json, .jsonl and .parquet files", root)
	}
	return paths, err
}

func (s Source) readFile(visit func(Entry) error) error {
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	s.Reader = file
	return s.read(visit)
}

func (s Source) read(visit func(Entry) error) error {
	in, err := open(s.Path, s.Reader)
	if err != nil {
		return err
	}
	if in.tabular(textColumns(s.Columns)) {
		return s.readHistory(in, visit)
	}
	if bytes.Count(in.head, []byte{0}) > len(in.head)/100+1 {
		return fmt.Errorf("%s is not text: give SQL, CSV or JSON in UTF-8, or Parquet, and no compression but gzip", s.Path)
	}
	dialect, continues := cmp.Or(s.Dialect, lex.DuckDB), false
	for statement, err := range lex.Split(dialect, in.text) {
		if err != nil {
			return fmt.Errorf("%s: %w", s.Path, err)
		}
		if err := visit(Entry{SQL: statement, Dialect: dialect, Continues: continues}); err != nil {
			return err
		}
		continues = true
	}
	return nil
}

var sqlStart = regexp.MustCompile(`(?i)^\s*(--|/\*|\(|(select|with|from|insert|update|delete|merge|create|declare|set|use|begin)\s)`)

// tabular tells a history from a file of SQL.
func (in *input) tabular(keys []string) bool {
	switch ext := extension(in.name); {
	case in.parquet != nil, jsonStart.Match(in.head), ext == ".csv", ext == ".tsv":
		return true
	case ext == ".sql", sqlStart.Match(in.head):
		return false
	}
	separator, _ := in.findHeader(keys)
	return separator != 0
}

func (s Source) readHistory(in *input, visit func(Entry) error) error {
	var h history
	var seen *header
	for r, err := range in.records(textColumns(s.Columns)) {
		if errors.Is(err, ErrNoColumn) {
			return fmt.Errorf("%w: name the column that holds the SQL with --query-column", err)
		} else if err != nil {
			return err
		}
		if missing := s.Columns.missing(r); seen == nil && missing != "" {
			return fmt.Errorf("%s: %w: check --time-column and --bytes-column", s.Path, missingColumn([]string{missing}))
		}
		// JSON leaves NULLs out, so a later record may show what the first did not.
		if h.dialect == "" && r.header != seen {
			h, seen = s.recognise(r), r.header
		}
		entry := h.entry(r, s.Dialect)
		entry.Continues = entry.Continues && r.number > 1
		if err := r.Err(); err != nil {
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (c Columns) missing(r *Record) string {
	for _, name := range []string{c.Time, c.Bytes} {
		if name != "" && !r.Has(name) {
			return name
		}
	}
	return ""
}
