package sample

import (
	"math"
	"sort"

	"floorplan/internal/measure"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const (
	// A draw reads row groups up to these many rows or stored bytes, whichever is less, but at
	// least minGroups of them: fewer would not be fair to a table that is in some order.
	maxRowsRead  = 6_500_000
	maxBytesRead = 384 << 20
	minGroups    = 16
	// maxParts leaves each sampled partition enough rows to be laid out on its own.
	maxParts = 32
)

// Group is one row group of a table.
type Group struct {
	// File is an index into measure.Table.Files.
	File, Group int
}

// partition is the row groups of one partition, in storage order.
type partition struct {
	groups  []Group
	units   []table.Unit
	rows    int64
	heat    float64
	weight  float64
	strata  []stratum
	buckets table.Buckets
}

// stratum is neighbouring row groups, of which one is read.
type stratum struct {
	Group
	read  table.Unit
	units []table.Unit
	// quota is the number of rows to keep.
	quota int
}

func partitionsOf(t *measure.Table, heat func(*measure.File) float64) []*partition {
	var parts []*partition
	byName := map[string]*partition{}
	for i := range t.Files {
		file := &t.Files[i]
		if file.Whole.Rows == 0 {
			continue
		}
		p := byName[file.Partition]
		if p == nil {
			p = &partition{weight: 1, buckets: file.KeptBuckets}
			byName[file.Partition], parts = p, append(parts, p)
		}
		for group, unit := range file.Units {
			if unit.Rows > 0 {
				p.groups, p.units = append(p.groups, Group{i, group}), append(p.units, unit)
			}
		}
		p.rows += file.Whole.Rows
	}
	if len(parts) > maxParts && heat != nil {
		for i := range t.Files {
			if p := byName[t.Files[i].Partition]; p != nil {
				p.heat += heat(&t.Files[i])
			}
		}
	}
	return parts
}

// choosePartitions takes partitions at even steps of a blend of their rows and of what queries read
// of them, so that a few hot ones are not missed. Their weights undo the preference.
func choosePartitions(parts []*partition) []*partition {
	if len(parts) <= maxParts {
		return parts
	}
	var rows, heat float64
	for _, p := range parts {
		rows, heat = rows+float64(p.rows), heat+p.heat
	}
	var chosen []*partition
	position := 0.5
	for _, p := range parts {
		chance := maxParts * float64(p.rows) / rows
		if heat > 0 {
			chance = (chance + maxParts*p.heat/heat) / 2
		}
		if math.Floor(position+chance) > math.Floor(position) {
			p.weight, chosen = 1/min(chance, 1), append(chosen, p)
		}
		position += chance
	}
	return chosen
}

// shareToRead is the part of the partitions' row groups that the caps allow.
func shareToRead(parts []*partition, columns []int) float64 {
	var rows, bytes, groups float64
	for _, p := range parts {
		for _, unit := range p.units {
			rows, groups = rows+float64(unit.Rows), groups+1
			for _, column := range columns {
				bytes += float64(unit.Bytes[column])
			}
		}
	}
	return min(max(min(maxRowsRead/rows, maxBytesRead/bytes), minGroups/groups), 1)
}

// stratify picks a share of the row groups. Each stands for those nearest to it, and keeps rate
// times their rows.
func (p *partition) stratify(share, rate float64) {
	var picked []int
	ends := make([]int64, len(p.units)+1)
	for i, unit := range p.units {
		picked, ends[i+1] = append(picked, i), ends[i]+unit.Rows
	}
	if share < 1 {
		n := int64(math.Ceil(share * float64(len(p.units))))
		picked = picked[:0]
		for i := range n {
			middle := (2*i + 1) * p.rows / (2 * n)
			group := sort.Search(len(p.units), func(g int) bool { return ends[g+1] > middle })
			if len(picked) == 0 || picked[len(picked)-1] != group {
				picked = append(picked, group)
			}
		}
	}
	from := 0
	for i, group := range picked {
		to := len(p.units)
		if i+1 < len(picked) {
			to = (group + picked[i+1] + 1) / 2
		}
		quota := math.Ceil(float64(ends[to])*rate) - math.Ceil(float64(ends[from])*rate)
		p.strata = append(p.strata, stratum{p.groups[group], p.units[group], p.units[from:to], int(quota)})
		from = to
	}
}

// stretch spreads a time or a counter over its stratum's span, if the table is in its order. The
// row groups that were not read would otherwise look like gaps in which nothing happened.
func (s *stratum) stretch(column int, v *value.Vector) {
	if len(s.units) == 1 || !v.Type.Calendar() && v.Type.Kind != value.Int {
		return
	}
	read, all := s.read.Bounds[column], s.units[0].Bounds[column]
	var spans float64
	for _, unit := range s.units {
		all = all.Merge(unit.Bounds[column])
		spans += float64(unit.Bounds[column].Max.Word - unit.Bounds[column].Min.Word)
	}
	width := float64(all.Max.Word - all.Min.Word)
	if !all.Known || !read.Known || spans > 1.5*width {
		return
	}
	factor := width / (float64(read.Max.Word-read.Min.Word) + 1)
	for row, word := range v.Words {
		within := float64(row) / float64(len(v.Words)) // spreads the rows that share a value
		v.Words[row] = all.Min.Word + uint64(min((float64(word-read.Min.Word)+within)*factor, width))
	}
}
