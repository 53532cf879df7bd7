package layout

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"floorplan/internal/schema"
)

// Limits on what a Spec may ask for.
const (
	MaxCurveColumns = 8
	MaxBuckets      = 100_000 // Spark's own limit
)

const bareName = `[\p{L}\p{N}_]+`

var (
	bare  = regexp.MustCompile(`^` + bareName + `$`)
	token = regexp.MustCompile(`"(?:[^"]|"")*"|` + bareName + `|\S`)
)

// String writes the notation that Parse reads.
func (s Spec) String() string {
	var args []string
	if s.Kind == Bucket {
		args = append(args, strconv.Itoa(s.Buckets))
	}
	for _, column := range s.Columns {
		args = append(args, Quote(column))
	}
	order := string(s.kind())
	if len(args) > 0 {
		order += "(" + strings.Join(args, ", ") + ")"
	}
	switch {
	case s.Partition == nil:
		return order
	case s.kind() == None:
		return s.Partition.String()
	}
	return s.Partition.String() + " " + order
}

func (s Spec) kind() Kind {
	if s.Kind == "" {
		return None
	}
	return s.Kind
}

// IsNone reports whether the spec leaves rows where they are.
func (s Spec) IsNone() bool { return s.kind() == None && s.Partition == nil }

func (p Partition) String() string {
	switch {
	case p.Width != 0:
		return fmt.Sprintf("partition(range(%s, %d))", Quote(p.Column), p.Width)
	case p.Grain != Identity:
		return fmt.Sprintf("partition(%s(%s))", p.Grain, Quote(p.Column))
	}
	return fmt.Sprintf("partition(%s)", Quote(p.Column))
}

// Quote writes a column's name as the notation has it, with odd parts in double quotes.
func Quote(path schema.Path) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bare.MatchString(part) {
			parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(parts, ".")
}

// MarshalText stores a spec in its notation.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText undoes MarshalText.
func (s *Spec) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}

// Parse reads a layout such as partition(day(ts)) sort(a, "odd name", nested.field).
func Parse(text string) (Spec, error) {
	p := parser{tokens: token.FindAllString(text, -1)}
	spec := p.spec()
	if p.err == nil {
		p.err = spec.check()
	}
	if p.err != nil {
		return Spec{}, fmt.Errorf("layout %q: %w", text, p.err)
	}
	return spec, nil
}

func (s Spec) check() error {
	switch {
	case s.Kind == Bucket && (s.Buckets < 1 || s.Buckets > MaxBuckets):
		return fmt.Errorf("give from 1 to %d buckets", MaxBuckets)
	case s.Kind == Bucket && len(s.Columns) != 1:
		return errors.New("buckets take one key, as in bucket(64, k)")
	case s.curved() && len(s.Columns) > MaxCurveColumns:
		return fmt.Errorf("a curve takes at most %d columns", MaxCurveColumns)
	}
	for i, column := range s.Columns {
		if slices.ContainsFunc(s.Columns[:i], func(p schema.Path) bool { return slices.Equal(p, column) }) {
			return fmt.Errorf("column %s is named twice", Quote(column))
		}
	}
	return nil
}

// parser keeps its first error and reads nothing after it.
type parser struct {
	tokens []string
	err    error
}

func (p *parser) spec() Spec {
	spec := Spec{Kind: None}
	if p.accept("partition") {
		spec.Partition = p.partition()
		if len(p.tokens) == 0 {
			return spec
		}
	}
	kinds := []Kind{None, Learned, Sort, ZOrder, Hilbert, Bucket}
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return p.accept(string(k)) }); i >= 0 {
		spec.Kind = kinds[i]
	} else {
		p.fail("none, sort(a, b), zorder(a, b), hilbert(a, b), bucket(64, k) or learned")
	}
	if spec.Kind != None && spec.Kind != Learned {
		p.expect("(")
		if spec.Kind == Bucket {
			spec.Buckets = int(p.number())
			p.expect(",")
		}
		for more := true; more; more = p.accept(",") {
			spec.Columns = append(spec.Columns, p.path())
		}
		p.expect(")")
	}
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return spec
}

func (p *parser) partition() *Partition {
	p.expect("(")
	defer p.expect(")")
	if len(p.tokens) < 2 || p.tokens[1] != "(" {
		return &Partition{Column: p.path()}
	}
	var partition Partition
	ranged := p.accept("range")
	if i := slices.IndexFunc(Grains, func(g Grain) bool { return !ranged && p.accept(string(g)) }); i >= 0 {
		partition.Grain = Grains[i]
	} else if !ranged {
		p.fail("hour, day, week, month, year or range")
	}
	p.expect("(")
	partition.Column = p.path()
	if ranged {
		p.expect(",")
		partition.Width = p.number()
	}
	p.expect(")")
	return &partition
}

func (p *parser) path() schema.Path {
	var path schema.Path
	for more := true; more; more = p.accept(".") {
		switch next := p.peek(); {
		case len(next) > 2 && next[0] == '"':
			path = append(path, strings.ReplaceAll(next[1:len(next)-1], `""`, `"`))
		case bare.MatchString(next):
			path = append(path, next)
		default:
			p.fail("a column (double-quote an odd name)")
			return nil
		}
		p.tokens = p.tokens[1:]
	}
	return path
}

func (p *parser) number() int64 {
	n, err := strconv.ParseInt(p.peek(), 10, 64)
	if err != nil || n < 1 {
		p.fail("a number above 0")
		return 0
	}
	p.tokens = p.tokens[1:]
	return n
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) accept(word string) bool {
	if !strings.EqualFold(p.peek(), word) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail(strconv.Quote(word))
	}
}

func (p *parser) fail(wanted string) {
	found := "nothing"
	if len(p.tokens) > 0 {
		found = strconv.Quote(p.tokens[0])
	}
	if p.err == nil {
		p.err = fmt.Errorf("expected %s, found %s", wanted, found)
	}
	p.tokens = nil
}
