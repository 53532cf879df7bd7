package folder

import (
	"regexp"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// reusedName matches what DuckDB, Arrow, Polars, Dask and Hive call a partition's first file, every time they write it.
var reusedName = regexp.MustCompile(`^(data(_0)?|part[-.]0|0+(_0)?)(\.[a-z]+)*$`)

// Reused is a name that a pipeline is likely to write again. Were that file's rows under another
// name, they would then be there twice.
type Reused struct {
	Name string
	// Alone says that the file is its partition's only one, so that a rewrite can keep the name.
	Alone bool
}

// ReusedNames finds such a name, by partition, where there is one.
func ReusedNames(snapshot *table.Snapshot) map[string]Reused {
	names, uses := map[string]Reused{}, map[string]int{}
	if snapshot.Format != table.Parquet {
		return names
	}
	for partition := range table.Partitions(snapshot.Files) {
		_, name := storage.Split(partition[0].Location)
		names[partition[0].Partition] = Reused{name, len(partition) == 1}
		uses[name]++
	}
	for partition, reused := range names {
		// Spark's tasks give a file one name in several partitions, but never again.
		if shared := reused.Alone && uses[reused.Name] > 1; !shared && !reusedName.MatchString(reused.Name) {
			delete(names, partition)
		}
	}
	return names
}
