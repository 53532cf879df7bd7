package pq

import (
	"encoding/json"
	"slices"

	"floorplan/internal/pq/meta"
)

// schemaKeys are the properties in which writers repeat the schema. A reader trusts them over the
// file's own, so they are kept only from a file that has the very schema being written.
var schemaKeys = []string{
	arrowSchemaKey, "pandas", "org.apache.spark.sql.parquet.row.metadata", "iceberg.schema",
	"parquet.avro.schema", "avro.schema", "parquet.proto.descriptor", "thrift.descriptor", "huggingface",
}

// mergeProperties keeps each key's first value.
func mergeProperties(files []*File, elements []meta.Element) []meta.Property {
	var merged []meta.Property
	seen := map[string]bool{}
	for _, f := range files {
		for _, p := range f.footer.Properties {
			if seen[p.Key] || slices.Contains(schemaKeys, p.Key) && !slices.Equal(f.footer.Schema[1:], elements[1:]) {
				continue
			}
			if seen[p.Key] = true; p.Key == geoKey {
				p.Value.V = generaliseGeo(p.Value.V, files)
			}
			merged = append(merged, p)
		}
	}
	return merged
}

func (f *File) property(key string) string {
	for _, p := range f.footer.Properties {
		if p.Key == key {
			return p.Value.V
		}
	}
	return ""
}

const geoKey = "geo"

type jsonObject = map[string]json.RawMessage

// parseGeo reads GeoParquet's metadata. Its columns are nil if it is something else.
func parseGeo(text string) (geo jsonObject, columns map[string]jsonObject) {
	if json.Unmarshal([]byte(text), &geo) != nil || json.Unmarshal(geo["columns"], &columns) != nil {
		return nil, nil
	}
	return geo, columns
}

// generaliseGeo removes what described one file's contents: the bounding box and, unless all files
// agree, the kinds of geometry and their orientation.
func generaliseGeo(text string, files []*File) string {
	geo, columns := parseGeo(text)
	if columns == nil {
		return text
	}
	for _, f := range files {
		_, others := parseGeo(f.property(geoKey))
		for name, c := range columns {
			delete(c, "bbox")
			if c != nil && !slices.Equal(c["geometry_types"], others[name]["geometry_types"]) {
				c["geometry_types"] = json.RawMessage("[]")
			}
			if !slices.Equal(c["orientation"], others[name]["orientation"]) {
				delete(c, "orientation")
			}
		}
	}
	// What was parsed can be marshalled.
	geo["columns"], _ = json.Marshal(columns)
	general, _ := json.Marshal(geo)
	return string(general)
}
