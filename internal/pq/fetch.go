package pq

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq/column"
	"floorplan/internal/table"
)

// An object store answers a request in about the time that it takes to send a megabyte.
const (
	bridgedBytes = 256 << 10
	requestBytes = 16 << 20
	requests     = 8
)

type byteRange struct {
	offset, end int64
	data        []byte
}

// fetched serves reads from ranges held in memory, where it can.
type fetched struct {
	table.Reader
	ranges []byteRange
}

func (f *fetched) ReadAt(dst []byte, offset int64) (int, error) {
	i := sort.Search(len(f.ranges), func(i int) bool { return f.ranges[i].offset > offset }) - 1
	if i >= 0 && offset+int64(len(dst)) <= f.ranges[i].end {
		return copy(dst, f.ranges[i].data[offset-f.ranges[i].offset:]), nil
	}
	return f.Reader.ReadAt(dst, offset)
}

// Fetch reads some row groups' chunks for some leaves in a few large requests, and gives a view of
// the file that holds them in memory.
func (s Source) Fetch(groups, leaves []int) (Source, error) {
	var chunks []column.Stored
	for _, group := range groups {
		for _, leaf := range leaves {
			chunks = append(chunks, s.Stored(group, leaf))
		}
	}
	var err error
	s.File, err = s.fetch(chunks)
	return s, err
}

// Fetch is Source.Fetch for the table's columns.
func (f *File) Fetch(groups, columns []int) (*File, error) {
	var chunks []column.Stored
	for _, group := range groups {
		for _, col := range columns {
			if leaf := f.leafOf[col]; leaf >= 0 && f.GroupRows(group) > 0 {
				chunks = append(chunks, f.stored(group, leaf))
			}
		}
	}
	return f.fetch(chunks)
}

func (f *File) fetch(chunks []column.Stored) (*File, error) {
	slices.SortFunc(chunks, func(a, b column.Stored) int { return cmp.Compare(a.Offset, b.Offset) })
	var ranges []byteRange
	for _, c := range chunks {
		end, last := c.Offset+c.Bytes+c.Slack, len(ranges)-1
		switch {
		case c.Bytes == 0:
		case last >= 0 && c.Offset-ranges[last].end <= bridgedBytes && ranges[last].end-ranges[last].offset < requestBytes:
			ranges[last].end = max(ranges[last].end, end)
		default:
			ranges = append(ranges, byteRange{offset: c.Offset, end: end})
		}
	}
	var reads errgroup.Group
	reads.SetLimit(requests)
	for i := range ranges {
		reads.Go(func() (err error) {
			ranges[i].data, err = f.readRange(ranges[i].offset, ranges[i].end-ranges[i].offset)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, fmt.Errorf("read %s: %w", f.source.Location, err)
	}
	view := *f
	view.reader = &fetched{f.reader, ranges}
	return &view, nil
}
