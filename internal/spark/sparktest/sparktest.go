// Package sparktest finds the Spark Connect server that the interoperability tests start.
package sparktest

import (
	"os"
	"testing"
)

// Address gives $FLOORPLAN_SPARK, and without it skips the test.
func Address(t testing.TB) string {
	t.Helper()
	address := os.Getenv("FLOORPLAN_SPARK")
	if address == "" {
		t.Skip("needs Spark: run `.ci/run interop -run Spark`")
	}
	return address
}
