package workload

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/resolve"
)

// moment places a statement in a log, whose rows may come in either order of time.
type moment struct {
	ran    time.Time
	number int
}

func (m moment) compare(other moment) int {
	return cmp.Or(m.ran.Compare(other.ran), m.number-other.number)
}

// definition is one CREATE VIEW.
type definition struct {
	*resolve.View
	name resolve.Name
	text string
	at   moment
	// mentions has the names in its text, its own among them.
	mentions []string
	// A longer name is not the view's if it is temporary or reads a namesake.
	temporary, readsNamesake bool
}

func newDefinition(view *resolve.View, statement lex.Tokens, at moment) definition {
	d := definition{View: view, name: view.Origin.Qualify(view.Target), text: statement.String(), at: at}
	for name := range namesIn(statement) {
		d.mentions = append(d.mentions, strings.Clone(name))
	}
	d.temporary = statement[:statement.Find(0, "view")].Contains("temp", "temporary")
	return d
}

// namesIn yields, in lower case, the last part of whatever may be a name.
func namesIn(statement lex.Tokens) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, t := range statement {
			if name := t.Name(); t.Named() && !yield(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])) {
				return
			}
		}
	}
}

// views are filed under the lower case of their own name. The zero value is empty and ready.
type views struct {
	definitions map[string][]definition
	// readers lists the views that mention a name, and versions counts the changes to a view or beneath it.
	readers  map[string]map[string]bool
	versions map[string]uint64
}

// define leaves out a definition that only repeats the one before, as a nightly job's does.
func (v *views) define(d definition) {
	if v.definitions == nil {
		v.definitions, v.readers, v.versions = map[string][]definition{}, map[string]map[string]bool{}, map[string]uint64{}
	}
	key := strings.ToLower(d.name.Last())
	if all := v.definitions[key]; len(all) > 0 && all[len(all)-1].text == d.text && all[len(all)-1].Origin == d.Origin {
		if last := &all[len(all)-1]; d.at.compare(last.at) < 0 {
			last.at = d.at
		}
		return
	}
	v.definitions[key] = append(v.definitions[key], d)
	for _, name := range d.mentions {
		if v.readers[name] == nil {
			v.readers[name] = map[string]bool{}
		}
		v.readers[name][key] = true
	}
	v.change(key, map[string]bool{})
}

func (v *views) change(name string, changed map[string]bool) {
	if changed[name] {
		return
	}
	changed[name] = true
	v.versions[name]++
	for reader := range v.readers[name] {
		v.change(reader, changed)
	}
}

// appendVersions tells apart the statements that name a view before and after it is defined again.
func (v *views) appendVersions(key []byte, statement lex.Tokens) []byte {
	if v.versions == nil {
		return key
	}
	for name := range namesIn(statement) {
		if version := v.versions[name]; version > 0 {
			key = binary.AppendUvarint(append(key, 0), version)
		}
	}
	return key
}

// prepare readies the views for find.
func (v *views) prepare() {
	for _, all := range v.definitions {
		slices.SortFunc(all, func(a, b definition) int { return a.at.compare(b.at) })
	}
	for _, all := range v.definitions {
		for i, d := range all {
			below := beneath{v, d.name.Last(), d.at}
			read, err := resolve.Statement(d.Statement, d.Origin, below)
			all[i].readsNamesake = err != nil || slices.ContainsFunc(read.Scans, func(s *resolve.Scan) bool { return below.isNamesake(s.Table) })
		}
	}
}

// beneath is the catalog as a view's own query sees it, in which the view's name is a table's.
type beneath struct {
	*views
	name string
	at   moment
}

func (b beneath) isNamesake(name resolve.Name) bool { return strings.EqualFold(name.Last(), b.name) }

func (b beneath) Columns(resolve.Name) []string { return nil }

func (b beneath) View(name resolve.Name, _ int) *resolve.View {
	if b.isNamesake(name) {
		return nil
	}
	return b.find(name, 0, b.at)
}

// find gives the view that a name meant at some moment, or else its first definition.
func (v *views) find(name resolve.Name, writtenParts int, at moment) *resolve.View {
	all := v.definitions[strings.ToLower(name.Last())]
	named := func(d definition) bool {
		return resolve.Agree(d.name.Parts, name.Parts) && (writtenParts <= len(d.name.Parts) || !d.temporary && !d.readsNamesake)
	}
	later, _ := slices.BinarySearchFunc(all, at, func(d definition, at moment) int { return cmp.Or(d.at.compare(at), -1) })
	for _, d := range slices.Backward(all[:later]) {
		if named(d) {
			return d.View
		}
	}
	if i := slices.IndexFunc(all[later:], named); i >= 0 {
		return all[later+i].View
	}
	return nil
}
