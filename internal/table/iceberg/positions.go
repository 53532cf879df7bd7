package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/parquet-go/parquet-go"

	"floorplan/internal/table"
)

const filePathFieldID = 2147483546

// positionDelete is a row of a position delete file.
type positionDelete struct {
	File     string `parquet:"file_path,dict,id(2147483546)"`
	Position int64  `parquet:"pos,id(2147483545)"`
}

// stagePositions writes the deletes of one data file, or gives nil if it has none.
func stagePositions(ctx context.Context, staging *table.Staging, place table.Place, dataPath string, load func(context.Context) (*roaring64.Bitmap, error)) (*newFile, error) {
	deleted, err := load(ctx)
	if err != nil || deleted.IsEmpty() {
		return nil, err
	}
	var encoded bytes.Buffer
	rows := parquet.NewGenericWriter[positionDelete](&encoded, parquet.Compression(&parquet.Zstd))
	for position := range roaring64.Values(deleted) {
		if _, err := rows.Write([]positionDelete{{dataPath, int64(position)}}); err != nil {
			return nil, err
		}
	}
	if err := rows.Close(); err != nil {
		return nil, err
	}
	staged, writer, err := staging.Create(ctx, place)
	if err != nil {
		return nil, err
	}
	staged.Rows = int64(deleted.GetCardinality())
	staged.Size, err = encoded.WriteTo(writer)
	// Equal bounds tell readers which data file the deletes are for.
	target := map[int][]byte{filePathFieldID: []byte(dataPath)}
	return &newFile{Staged: staged, lower: target, upper: target}, errors.Join(err, writer.Close())
}

// withDeletes gives a staged table's new snapshot, with position deletes added to it. iceberg-go
// could add them only in a second snapshot, and the first would show the deleted rows.
func withDeletes(ctx context.Context, staged *icetable.Table, deletes []ice.DataFile) (icetable.Snapshot, error) {
	snapshot := *staged.CurrentSnapshot()
	if len(deletes) == 0 {
		return snapshot, nil
	}
	files, err := staged.FS(ctx)
	if err != nil {
		return snapshot, err
	}
	manifests, err := snapshot.Manifests(files)
	if err != nil {
		return snapshot, err
	}
	snapshot.ManifestList += "-deletes.avro"
	bySpec := map[int32][]ice.DataFile{}
	for _, file := range deletes {
		bySpec[file.SpecID()] = append(bySpec[file.SpecID()], file)
	}
	written := map[string]*bytes.Buffer{snapshot.ManifestList: {}}
	for spec, ofSpec := range bySpec {
		path := fmt.Sprintf("%s-m%d.avro", snapshot.ManifestList, spec)
		written[path] = new(bytes.Buffer)
		manifest, err := encodeDeleteManifest(written[path], path, staged, ofSpec)
		if err != nil {
			return snapshot, err
		}
		manifests = append(manifests, manifest)
	}
	err = ice.WriteManifestList(staged.Metadata().Version(), written[snapshot.ManifestList], snapshot.SnapshotID, snapshot.ParentSnapshotID, &snapshot.SequenceNumber, 0, manifests)
	for path, content := range written {
		err = errors.Join(err, files.(iceio.WriteFileIO).WriteFile(path, content.Bytes()))
	}
	snapshot.Summary = countIn(*snapshot.Summary, deletes)
	return snapshot, err
}

func encodeDeleteManifest(out *bytes.Buffer, path string, staged *icetable.Table, deletes []ice.DataFile) (ice.ManifestFile, error) {
	meta, id := staged.Metadata(), staged.CurrentSnapshot().SnapshotID
	spec := meta.PartitionSpecByID(int(deletes[0].SpecID()))
	writer, err := ice.NewManifestWriter(meta.Version(), out, *spec, staged.Schema(), id, ice.WithManifestWriterContent(ice.ManifestContentDeletes))
	if err != nil {
		return nil, err
	}
	for _, file := range deletes {
		err = errors.Join(err, writer.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &id, nil, nil, file)))
	}
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return writer.ToManifestFile(path, int64(out.Len()), ice.WithManifestFileContent(ice.ManifestContentDeletes))
}

// countIn adds position deletes to a summary, where engines look to see whether there are any.
func countIn(summary icetable.Summary, deletes []ice.DataFile) *icetable.Summary {
	counts := maps.Clone(summary.Properties)
	for _, file := range deletes {
		for name, more := range map[string]int64{"delete-files": 1, "position-deletes": file.Count(), "files-size": file.FileSizeBytes()} {
			for _, key := range []string{"added-" + name, "total-" + name} {
				counts[key] = strconv.FormatInt(counts.GetInt64(key, 0)+more, 10)
			}
		}
	}
	return &icetable.Summary{Operation: summary.Operation, Properties: counts}
}
