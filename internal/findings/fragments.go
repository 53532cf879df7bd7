package findings

import (
	"fmt"
	"math"

	"floorplan/internal/phrase"
	"floorplan/internal/rules"
)

// manyFiles is the count from which opening small files starts to show in a query's time.
const manyFiles = 16

// fragments finds files that are small because of the writer, and those that are small because of the partitions.
func (s Subject) fragments() []Finding {
	var small, smallBytes int64
	partitions := map[string]int64{}
	for _, file := range s.Table.Files {
		partitions[file.Partition] += file.Size
		if file.Size < rules.SmallFileBytes {
			small, smallBytes = small+1, smallBytes+file.Size
		}
	}
	var tiny, tinyBytes, merged int64
	for _, bytes := range partitions {
		merged += s.filesFor(bytes)
		if bytes < rules.SmallFileBytes {
			tiny, tinyBytes = tiny+1, tinyBytes+bytes
		}
	}
	files := int64(len(s.Table.Files))
	if small < manyFiles {
		return nil
	}
	opened := s.Table.ReadAll(s.few(s.Scans)).Files / max(1, s.Queries)
	cost := func(spared int64) float64 { return opened * float64(spared) / float64(files) * s.Engine.OpenBytes }
	var found []Finding
	if 2*merged <= files && 2*small >= files {
		found = append(found, Finding{
			Code: SmallFiles,
			Message: fmt.Sprintf("%s of %s are small, %s on average. A query opens %s, which costs as much as reading %s more.",
				phrase.Count(small), phrase.Plural(files, "file"), phrase.Bytes(smallBytes/small), phrase.Count(opened), phrase.Bytes(cost(files-merged))),
			Cure:          fmt.Sprintf("Merge them into about %s: any layout does, and `floorplan apply --layout none` keeps the order.", phrase.Plural(merged, "file")),
			BytesPerQuery: cost(files - merged),
		})
	}
	if tiny >= 2*manyFiles && 2*tiny >= int64(len(partitions)) {
		spared := tiny - s.filesFor(tinyBytes)
		found = append(found, Finding{
			Code: PartitionsTooFine,
			Message: fmt.Sprintf("%s of %s are tiny, %s on average, and no file can span two. That costs a query as much as reading %s more.",
				phrase.Count(tiny), phrase.Plural(len(partitions), "partition"), phrase.Bytes(tinyBytes/tiny), phrase.Bytes(cost(spared))),
			Cure: fmt.Sprintf("Partition at least %s more coarsely, or not at all, and let the order within files do the skipping.",
				phrase.Times(min(float64(tiny), rules.SmallFileBytes*float64(tiny)/float64(max(1, tinyBytes))))),
			BytesPerQuery: cost(spared),
		})
	}
	return found
}

// filesFor is how many files of the engine's size hold some bytes.
func (s Subject) filesFor(bytes int64) int64 {
	return int64(math.Ceil(float64(bytes) / float64(s.Engine.FileBytes)))
}
