package iceberg

import (
	"fmt"
	"testing"

	ice "github.com/apache/iceberg-go"
	"pgregory.net/rapid"

	"floorplan/internal/predicate"
	"floorplan/internal/prune"
	"floorplan/internal/seeded"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

func TestALookupReachesOnlyTheBucketThatIcebergGives(t *testing.T) {
	transform := ice.BucketTransform{NumBuckets: 5}
	for _, field := range someTypes {
		if !transform.CanTransform(field) {
			continue
		}
		t.Run(fmt.Sprint(field), func(t *testing.T) {
			seeded.Check(t, func(t *rapid.T) {
				v := drawValue(t, typeOf(field))
				held, err := transformed(transform, field, v)
				if err != nil {
					t.Fatal(err)
				}
				lookup, onwards := predicate.In(0, predicate.Set{{Lo: v, Hi: v.Next()}}), predicate.In(0, predicate.Set{{Lo: v, Hi: value.Null}})
				orAnotherColumn := predicate.Or(lookup, predicate.In(1, lookup.Set))
				for number := range transform.NumBuckets {
					bucket := []table.Bucket{{Type: typeOf(field), Number: number, Count: transform.NumBuckets}}
					if prune.InBuckets(lookup, bucket) != (held == int32(number)) || !prune.InBuckets(onwards, bucket) || !prune.InBuckets(orAnotherColumn, bucket) {
						t.Fatalf("bucket %d is misjudged for %v, which lies in %v", number, v, held)
					}
				}
			})
		})
	}
}
