package workload

import (
	"cmp"
	"encoding/binary"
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
	text string
	at   moment
}

func (d definition) name() resolve.Name { return d.Origin.Qualify(d.Target) }

// views are filed under the lower case of their own name, in the log's order.
type views map[string][]definition

// define leaves out a definition that only repeats the one before, as a nightly job's does.
func (v views) define(d definition) {
	key := strings.ToLower(d.name().Last())
	if n := len(v[key]); n == 0 || v[key][n-1].text != d.text || v[key][n-1].Origin != d.Origin {
		v[key] = append(v[key], d)
	}
}

// appendVersions tells apart the statements that name a view before and after it is defined again.
func (v views) appendVersions(key []byte, statement lex.Tokens) []byte {
	if len(v) == 0 {
		return key
	}
	for _, t := range statement {
		if !t.Named() {
			continue
		}
		name := t.Name()
		if versions := len(v[strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])]); versions > 0 {
			key = binary.AppendUvarint(append(key, 0), uint64(versions))
		}
	}
	return key
}

// find gives the view that a name meant at some moment, or else its first definition. A name that
// was written with more parts than a view has is a table's: the view may well be a filter of it.
func (v views) find(name resolve.Name, writtenParts int, at moment) *resolve.View {
	all := slices.DeleteFunc(slices.Clone(v[strings.ToLower(name.Last())]), func(d definition) bool {
		parts := d.name().Parts
		return writtenParts > len(parts) || !resolve.Agree(parts, name.Parts)
	})
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b definition) int { return a.at.compare(b.at) })
	later, _ := slices.BinarySearchFunc(all, at, func(d definition, at moment) int { return cmp.Or(d.at.compare(at), -1) })
	return all[max(later-1, 0)].View
}
