package pq

import (
	"errors"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/value"
)

// julian reports whether Spark, going by a file's properties, reads a type's old values by the
// Julian calendar and local mean time.
func julian(properties []meta.Property, t column.Type) bool {
	key, changedIn := "org.apache.spark.legacyDateTime", "3.0.0"
	if t.Physical == format.Int96 {
		key, changedIn = "org.apache.spark.legacyINT96", "3.1.0"
	}
	return slices.ContainsFunc(properties, func(p meta.Property) bool {
		return p.Key == key || p.Key == "org.apache.spark.version" && p.Value.V < changedIn
	})
}

// checkCalendar refuses values that would mean something else under the shape's properties.
func (s Source) checkCalendar(c *column.Column, written column.Type) error {
	if !c.Type.Value.Calendar() || julian(s.footer.Properties, c.Type) == julian(s.shape.properties, written) {
		return nil
	}
	agreed := time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)
	if c.Type.Value.Kind == value.Date {
		agreed = time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)
	}
	first, _ := c.Type.Value.OfTime(agreed)
	values := c.Vector()
	for slot := range values.Len() {
		if values.At(slot).Less(first) {
			return errors.New("it has dates that Spark reads by another calendar than the other files': rewrite the older files with Spark first")
		}
	}
	return nil
}
