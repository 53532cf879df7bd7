package pq

import (
	"encoding/base64"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"floorplan/internal/pq/meta"
)

const arrowSchemaKey = "ARROW:schema"

// Where Arrow's Message.fbs and Schema.fbs put the fields read here.
const (
	messageHeader     = 8
	schemaFields      = 6
	fieldDictionary   = 12
	fieldChildren     = 14
	dictionaryOrdered = 8
)

type category struct{ categorical, ranked bool }

// markCategories finds the leaves that Arrow will read as dictionaries, such as pandas' categoricals.
func (s *Shape) markCategories() {
	at := slices.IndexFunc(s.properties, func(p meta.Property) bool { return p.Key == arrowSchemaKey })
	if at < 0 {
		return
	}
	categories := arrowCategories(s.properties[at].Value.V, s.Written)
	for i := range s.Written {
		t := &s.Leaves[i].Type
		if t.Categorical = true; len(categories) == s.Written {
			t.Categorical, t.Ranked = categories[i].categorical, categories[i].ranked && t.Spans()
		}
	}
}

// arrowCategories describes each leaf of a serialised Arrow schema, or none if it is damaged.
func arrowCategories(encoded string, leaves int) (categories []category) {
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	// The flatbuffers library reports damage only by panicking.
	defer func() {
		if recover() != nil {
			categories = nil
		}
	}()
	const continuation = 0xFFFFFFFF
	if flatbuffers.GetUint32(message) == continuation {
		message = message[4:]
	}
	message = message[4:]
	budget := maxDepth * leaves // against cycles
	var walk func(parent flatbuffers.Table, slot flatbuffers.VOffsetT) bool
	walk = func(parent flatbuffers.Table, slot flatbuffers.VOffsetT) (hasFields bool) {
		vector := flatbuffers.UOffsetT(parent.Offset(slot))
		for i := 0; vector != 0 && i < parent.VectorLen(vector) && budget > 0; i++ {
			budget--
			field := flatbuffers.Table{Bytes: message, Pos: parent.Indirect(parent.Vector(vector) + flatbuffers.UOffsetT(4*i))}
			if hasFields = true; !walk(field, fieldChildren) {
				dictionary, has := subtable(field, fieldDictionary)
				categories = append(categories, category{has, has && dictionary.GetBoolSlot(dictionaryOrdered, false)})
			}
		}
		return hasFields
	}
	header, _ := subtable(flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}, messageHeader)
	walk(header, schemaFields)
	return categories
}

func subtable(t flatbuffers.Table, slot flatbuffers.VOffsetT) (sub flatbuffers.Table, has bool) {
	if offset := t.Offset(slot); offset != 0 {
		t.Union(&sub, flatbuffers.UOffsetT(offset))
		return sub, true
	}
	return sub, false
}
