package folder

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// NullText is how Hive, and every engine since, names the partition of NULL.
const NullText = "__HIVE_DEFAULT_PARTITION__"

// Segment names a partition's folder, escaped as Hive does.
func Segment(key, text string) string { return escape(key) + "=" + escape(text) }

func escape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(strings.ToValidUTF8(text, "?")) {
		if b < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// unescape leaves a stray % as it is, as engines do.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// keyedTexts is one key's text in each partition that has it and where it is not NULL.
type keyedTexts struct {
	key   string
	texts map[string]string
}

func keysOf(files []table.File) []keyedTexts {
	var keys []keyedTexts
	for partition := range table.Partitions(files) {
		for name := range strings.SplitSeq(partition[0].Partition, "/") {
			key, text, ok := strings.Cut(name, "=")
			if !ok || key == "" {
				continue
			}
			key = unescape(key)
			at := slices.IndexFunc(keys, func(k keyedTexts) bool { return strings.EqualFold(k.key, key) })
			if at < 0 {
				at, keys = len(keys), append(keys, keyedTexts{key, map[string]string{}})
			}
			if !meansNull(text) {
				keys[at].texts[partition[0].Partition] = unescape(text)
			}
		}
	}
	return keys
}

// addPartitionColumns makes a column of each key that the files do not hold themselves.
func addPartitionColumns(snapshot *table.Snapshot) {
	keys := slices.DeleteFunc(keysOf(snapshot.Files), func(k keyedTexts) bool { return snapshot.Schema.Under(schema.Path{k.key}) != nil })
	if len(keys) == 0 {
		return
	}
	first := len(snapshot.Schema)
	for _, k := range keys {
		snapshot.Schema = append(snapshot.Schema, schema.Column{Path: schema.Path{k.key}, Type: typeOf(k.texts), Partition: true})
	}
	for partition := range table.Partitions(snapshot.Files) {
		constants := map[int]value.Value{}
		for i, k := range keys {
			constants[first+i] = value.Null
			if text, ok := k.texts[partition[0].Partition]; ok {
				constants[first+i], _ = snapshot.Schema[first+i].Type.Parse(text) // typeOf has parsed it
			}
		}
		for i := range partition {
			partition[i].Constants = constants
		}
	}
}

// inferred lists the types that Spark tries for a key, with the spellings that it takes for each.
var inferred = []struct {
	value.Type
	spelling *regexp.Regexp
}{
	{value.Type{Kind: value.Int, Bits: 64}, regexp.MustCompile(`^-?\d+$`)},
	{value.Type{Kind: value.Float, Bits: 64}, regexp.MustCompile(`^-?\d{1,15}(\.\d+)?$`)},
	{value.Type{Kind: value.Date}, regexp.MustCompile(`^\d{4}-\d\d?-\d\d?$`)},
	{value.Type{Kind: value.Timestamp, Unit: time.Microsecond}, regexp.MustCompile(`^\d{4}-\d\d?-\d\d?([ T].*)?$`)},
}

// typeOf is the first type that takes every text.
func typeOf(texts map[string]string) value.Type {
	for _, candidate := range inferred {
		fits := len(texts) > 0
		for _, text := range texts {
			if _, err := candidate.Parse(text); err != nil || !candidate.spelling.MatchString(text) {
				fits = false
				break
			}
		}
		if fits {
			return candidate.Type
		}
	}
	return value.Type{Kind: value.String}
}

var periodLayouts = map[layout.Grain]string{
	layout.Hour: "2006-01-02-15", layout.Day: time.DateOnly, layout.Week: time.DateOnly, layout.Month: "2006-01", layout.Year: "2006",
}

// periodNamer names the folders of a partition that the user asks for: region_value=eu, or ts_day=2026-01-31.
// It is nil when there is none to add. A key is never a stored column's name: engines guess a key's type
// from its text, and then either refuse the table or show the guess in place of the column.
func periodNamer(snapshot *table.Snapshot, intent table.Intent) (func(value.Value) string, error) {
	partition := intent.Layout.Partition
	if !intent.Repartition || partition == nil {
		return nil, nil
	}
	at, err := snapshot.Schema.Key(partition.Column)
	if err != nil {
		return nil, err
	}
	column := snapshot.Schema[at]
	stem := strings.Join(column.Path, "_")
	key, text := stem+"_value", column.Type.Format
	if partition.Grain != layout.Identity {
		key = stem + "_" + string(partition.Grain)
		text = func(v value.Value) string {
			return partition.Grain.Start(column.Type.Time(v)).Format(periodLayouts[partition.Grain])
		}
	} else if partition.Width != 0 {
		key = stem + "_range"
		text = func(v value.Value) string {
			return fmt.Sprint(value.FloorDiv(v.Int(), partition.Width) * partition.Width)
		}
	}
	divides := func(k keyedTexts) bool {
		return strings.EqualFold(k.key, key) || key == stem+"_value" && strings.EqualFold(k.key, stem)
	}
	if snapshot.Format == table.Parquet && slices.ContainsFunc(keysOf(snapshot.Files), divides) || column.Partition {
		return nil, nil
	}
	if snapshot.Schema.Under(schema.Path{key}) != nil {
		return nil, fmt.Errorf("the new folders would hide the column %q: partition by that column instead", key)
	}
	return func(v value.Value) string { return segmentOf(key, v, text) }, nil
}

func segmentOf(key string, v value.Value, text func(value.Value) string) string {
	if v == value.Null {
		return Segment(key, NullText)
	}
	spelled := text(v)
	if meansNull(spelled) { // engines look for the word before they unescape
		return fmt.Sprintf("%s%%%02X%s", Segment(key, ""), spelled[0], spelled[1:])
	}
	return Segment(key, spelled)
}

func meansNull(text string) bool { return text == NullText || text == "NULL" }

// FoldersOf names the folders that carry a file's partition values, which the file itself may lack.
func FoldersOf(columns schema.Schema, file table.File) string {
	var names []string
	for i, column := range columns {
		if column.Partition {
			names = append(names, segmentOf(column.Name(), file.Constants[i], column.Type.Format))
		}
	}
	return strings.Join(names, "/")
}
