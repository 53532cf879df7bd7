package value

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary runs in containers that have no zone files.
)

var zones sync.Map

// Zone finds a time zone by its name, such as Europe/Oslo, or by an offset, such as +05:30.
func Zone(name string) (*time.Location, bool) {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), true
	}
	zone := findZone(name)
	if zone != nil {
		zones.Store(name, zone)
	}
	return zone, zone != nil
}

func findZone(name string) *time.Location {
	if strings.EqualFold(name, "UTC") {
		return time.UTC
	}
	for _, layout := range []string{"Z07:00", "Z07", "Z0700"} {
		if at, err := time.Parse(layout, name); err == nil {
			_, offset := at.Zone()
			return time.FixedZone(name, offset)
		}
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return zone
	}
	return nil
}
