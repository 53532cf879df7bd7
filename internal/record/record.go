// Package record is what a table keeps for floorplan: its layout, which files were written in it,
// and a ledger of what that has cost and saved.
package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/plan"
	"floorplan/internal/schema"
	"floorplan/internal/table"
)

// Version is the format that this release writes.
const Version = 1

// Record is stored with a table, where engines ignore it.
type Record struct {
	Version int `json:"floorplan_record"`
	// Layout has no cuts or quantiles, and so none of the table's values: each group of files that is
	// rewritten gets its own, which is how the layout grows with the table.
	Layout      layout.Layout `json:"layout"`
	Sizes       layout.Sizes  `json:"sizes"`
	Bloom       []schema.Path `json:"bloom,omitempty"`
	FileBytes   int64         `json:"file_bytes,omitempty"`
	Compression string        `json:"compression,omitempty"`
	// Runs lists, for each rewrite in this layout, the files that it made.
	Runs []Run `json:"runs,omitempty"`
	// Stamped lists the files that jobs with Stamp have laid out, but under names that cannot say so.
	Stamp   table.Stamp `json:"stamp,omitempty"`
	Stamped Run         `json:"stamped,omitempty"`
	Watch   `json:"watch,omitzero"`
	Ledger  Ledger `json:"ledger"`
}

// Watch is what one run of maintain tells the next.
type Watch struct {
	// Mix is the share of queries that filtered on each set of columns when the layout was chosen.
	Mix map[string]float64 `json:"mix,omitempty"`
	// LostBytes is what queries have read, since they left Mix, that another layout would have skipped.
	LostBytes float64 `json:"lost_bytes,omitempty"`
	// Losing says that LostBytes was still growing when the record was stored.
	Losing bool `json:"losing,omitempty"`
	// FreshShare is how much of its columns the average query read after the last rewrite.
	FreshShare float64 `json:"fresh_share,omitempty"`
	// Witnesses are the sizes of a few of the table's files. Those that vanish show how fast writers
	// replace files, and WearPerDay is the share of the order that they have lately undone in a day.
	// Worn says that the last run saw some of that.
	Witnesses  map[FileID]int64 `json:"witnesses,omitempty"`
	WearPerDay float64          `json:"wear_per_day,omitempty"`
	Worn       bool             `json:"worn,omitempty"`
	// Rows is the table's size, by which the next run tells new rows from those that writers have only moved.
	Rows int64 `json:"rows,omitempty"`
	// Log is a digest of the last log, and LogEnd its last time, so that no query counts twice.
	Log    string    `json:"log,omitempty"`
	LogEnd time.Time `json:"log_end,omitzero"`
	// Settled is a digest of the files, the log and the terms for which nothing is left to do.
	Settled string `json:"settled,omitempty"`
}

// Load reads a table's record. A table without one gives the zero Record.
func Load(ctx context.Context, t table.Table) (Record, error) {
	data, err := t.Record(ctx)
	if err != nil || data == nil {
		return Record{}, err
	}
	return Decode(data)
}

// Decode reads a record of this or any earlier release.
func Decode(data []byte) (Record, error) {
	var r Record
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version > Version:
		return Record{}, fmt.Errorf("the table's layout record is of version %d, from a newer floorplan: upgrade", r.Version)
	case err != nil || r.Version < 1 || r.Sizes.GroupRows < 0 || r.Sizes.FileRows < 0:
		return Record{}, ErrDamaged
	}
	return r, nil
}

// ErrDamaged says that a table's record cannot be read.
var ErrDamaged = errors.New("the table's layout record is damaged: `floorplan optimize` or `floorplan apply` writes a new one")

// Encode gives the text to store.
func (r Record) Encode() ([]byte, error) {
	r.Version = Version
	return json.Marshal(r)
}

// Exists tells a table's record from the lack of one.
func (r Record) Exists() bool { return r.Layout.Spec.Kind != "" }

// Adopt is the record once the table has taken a layout. The ledger goes on. The files of another
// layout are from now on as anyone's, and are judged by their statistics.
func (r Record) Adopt(p plan.Table) Record {
	if !r.Exists() || r.Layout.Spec.String() != p.Layout.Spec.String() {
		r.Runs = nil
	}
	r.Layout, r.Sizes, r.Bloom = p.Layout, p.Sizes, p.Bloom
	r.Layout.Tree, r.Layout.Axes, r.Layout.Within = nil, nil, nil
	r.Mix, r.LostBytes, r.Losing, r.FreshShare, r.Settled = nil, 0, false, 0, ""
	return r
}
