package workload

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"floorplan/internal/phrase"
	"floorplan/internal/schema"
	"floorplan/internal/sql/resolve"
)

// Table is a table to look for in a log.
type Table struct {
	// Name may be qualified. Several names, for several engines, are separated by commas.
	Name string
	// Location is its path, if it has one. It finds queries that read the files directly, and
	// tells prod/events from dev/events.
	Location string
	Schema   schema.Schema
	// InfersRanges says that its engine derives a < 5 from a < b AND b < 5.
	InfersRanges bool
}

// ErrNotRead means that no query that was understood reads a table.
var ErrNotRead = errors.New("the log never reads")

// nameKey tells apart the names of a log.
type nameKey struct {
	text, dialect string
	files         bool
}

func keyOf(n resolve.Name) nameKey { return nameKey{n.String(), string(n.Dialect), n.Files} }

// names indexes the names that a log uses by the lower case of their last part. Wildcards are
// filed together.
type names map[string][]resolve.Name

const wildcard = "*"

func (index names) add(n resolve.Name) {
	last := strings.ToLower(n.Last())
	if strings.HasSuffix(last, wildcard) {
		last = wildcard
	}
	index[last] = append(index[last], n)
}

// spellings lists the ways to read a table's name. A folder's name may itself hold dots.
func (t Table) spellings() [][]string {
	all := [][]string{{t.Name}}
	for name := range strings.SplitSeq(t.Name, ",") {
		if name = strings.TrimSpace(name); strings.Contains(name, "/") {
			all = append(all, resolve.PathParts(name))
		} else if name != t.Name || strings.ContainsAny(name, ".\"`") {
			all = append(all, strings.Split(strings.NewReplacer(`"`, "", "`", "").Replace(name), "."))
		}
	}
	return all
}

// match finds the names under which a log uses a table. rivals are the names of all the tables
// being looked for.
func (index names) match(t Table, rivals names) ([]resolve.Name, error) {
	place := resolve.PathParts(t.Location)
	var found []resolve.Name
	for _, n := range index[strings.ToLower(place[len(place)-1])] {
		if n.Files && resolve.Agree(n.Parts, place) {
			found = append(found, n)
		}
	}
	for _, wanted := range t.spellings() {
		last := strings.ToLower(wanted[len(wanted)-1])
		namesakes := slices.Concat(index[last], rivals[last])
		candidates := slices.DeleteFunc(slices.Clone(index[last]), func(n resolve.Name) bool {
			return !resolve.Agree(n.Parts, wanted) || slices.ContainsFunc(namesakes, func(other resolve.Name) bool {
				return len(n.Parts) < len(wanted) && !other.Files && resolve.Agree(other.Parts, n.Parts) && !resolve.Agree(other.Parts, wanted)
			})
		})
		chosen, err := choose(candidates, wanted[len(wanted)-1], place)
		if err != nil {
			return nil, err
		}
		found = append(append(found, chosen...), index.wildcards(wanted)...)
	}
	return found, nil
}

// wildcards finds BigQuery's ds.events_* for the table ds.events_20260131, or ds.events.
func (index names) wildcards(wanted []string) []resolve.Name {
	last, folder := wanted[len(wanted)-1], wanted[:len(wanted)-1]
	return slices.DeleteFunc(slices.Clone(index[wildcard]), func(n resolve.Name) bool {
		return !strings.HasPrefix(last+"_", strings.TrimSuffix(n.Last(), wildcard)) || !resolve.Agree(n.Parts[:len(n.Parts)-1], folder)
	})
}

// choose narrows names that cannot all be one table, by its place and then by its letter case.
func choose(candidates []resolve.Name, last string, place []string) ([]resolve.Name, error) {
	if consistent(candidates) {
		return candidates, nil
	}
	for _, rejects := range []func(resolve.Name) bool{
		func(n resolve.Name) bool {
			return !resolve.Agree(n.Parts, append(slices.Clip(place[:len(place)-1]), n.Last()))
		},
		func(n resolve.Name) bool { return !inFolder(n, place) },
		func(n resolve.Name) bool { return n.Last() != last },
	} {
		if narrowed := slices.DeleteFunc(slices.Clone(candidates), rejects); len(narrowed) > 0 && consistent(narrowed) {
			return narrowed, nil
		}
	}
	return nil, fmt.Errorf("the log has several tables called %s (%s): choose with --name, which may list several with commas", last, listNames(candidates))
}

// inFolder reports whether a name's schema is the folder that holds a table.
func inFolder(n resolve.Name, place []string) bool {
	return len(n.Parts) > 1 && len(place) > 1 && strings.EqualFold(n.Parts[len(n.Parts)-2], place[len(place)-2])
}

// consistent reports whether names may all be one table. Two engines may know it under different
// catalogs, and in different letter case.
func consistent(all []resolve.Name) bool {
	for i, a := range all {
		for _, b := range all[:i] {
			n := min(len(a.Parts), len(b.Parts))
			if a.Dialect != b.Dialect {
				n = min(n, 2)
			}
			ours, theirs := a.Parts[len(a.Parts)-n:], b.Parts[len(b.Parts)-n:]
			if a.Files == b.Files && (!resolve.Agree(ours, theirs) || a.Dialect == b.Dialect && !slices.Equal(ours, theirs)) {
				return false
			}
		}
	}
	return true
}

func listNames(all []resolve.Name) string {
	const shown = 8
	distinct := map[string]bool{}
	for _, n := range all {
		distinct[n.String()] = true
	}
	texts := slices.Sorted(maps.Keys(distinct))
	if len(texts) > shown {
		texts = append(texts[:shown], phrase.Count(len(texts)-shown)+" more")
	}
	return phrase.List(texts)
}

// readInstead ends the sentence that says a table has no scans.
func (b *Binding) readInstead() string {
	var read []resolve.Name
	for _, r := range b.resolved {
		for _, scan := range r.Scans {
			read = append(read, scan.Table)
		}
	}
	if c := b.Coverage(); c.Understood == 0 && len(c.Reasons) > 0 {
		return ": no query in it was understood (" + c.Reasons[0].Reason + "); check --dialect"
	} else if len(read) == 0 {
		return ", or any other table: give a log of its queries, and its name there with --name"
	}
	return ", only " + listNames(read) + ": give the table's name in the log with --name"
}
