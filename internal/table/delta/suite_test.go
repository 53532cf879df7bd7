package delta

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"

	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
)

var must = tabletest.Must

func TestSuite(t *testing.T) {
	tabletest.Run(t, tabletest.Format{
		InPlace: true,
		New: func(t *testing.T, store storage.Store, root string) tabletest.Writer {
			return newEngine(t, store, root)
		},
		OpenCopy: func(store storage.Store, root string) table.Table { return Open(store, root) },
	})
}

// engine is another writer of a table with deletion vectors.
type engine struct {
	t *testing.T
	*Table
}

func newEngine(t *testing.T, store storage.Store, root string) engine {
	e := engine{t, Open(store, root)}
	features := []string{deletionVectors}
	e.commit(action{Protocol: &protocol{3, 7, features, features}}, action{Metadata: &metadata{
		ID: uuid.New().String(), PartitionColumns: []string{"region", "shift"},
		SchemaString: structOf("id long", "value long", "region string", "shift string"),
	}})
	return e
}

func structOf(columns ...string) string {
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		columns[i] = fmt.Sprintf(`{"name":%q,"type":%q,"nullable":true,"metadata":{}}`, name, kind)
	}
	return `{"type":"struct","fields":[` + strings.Join(columns, ",") + `]}`
}

func (e engine) put(path string, data []byte) {
	must(e.t, e.store.Put(e.t.Context(), storage.Join(e.root, path), data))
}

func (e engine) commit(actions ...action) {
	found, err := e.list(e.t.Context())
	must(e.t, err)
	if infoOf(actions).Operation == "" {
		actions = append(actions, action{CommitInfo: &commitInfo{Operation: "WRITE", Timestamp: time.Now().UnixMilli()}})
	}
	data, err := encodeActions(actions)
	must(e.t, err)
	e.put(entryPath(found.latest+1), data)
}

func (e engine) state() *state {
	s, err := e.load(e.t.Context())
	must(e.t, err)
	return s
}

func (e engine) snapshot() *table.Snapshot {
	snapshot, err := e.Snapshot(e.t.Context())
	must(e.t, err)
	return snapshot
}

func (e engine) Open(store storage.Store) table.Table { return Open(store, e.root) }

func (e engine) Append(rows []tabletest.Row) {
	var actions []action
	for key, rows := range tabletest.ByPartition(rows) {
		path, data := folder.Segment("region", key[0])+"/"+uuid.New().String()+".parquet", tabletest.Parquet(e.t, rows)
		e.put(path, data)
		actions = append(actions, action{Add: &fileAction{
			Path: (&url.URL{Path: path}).EscapedPath(), Size: int64(len(data)), DataChange: true,
			PartitionValues: map[string]*string{"region": &key[0], "shift": &key[1]}, Stats: fmt.Sprintf(`{"numRecords":%d}`, len(rows)),
		}})
	}
	e.commit(actions...)
}

func (e engine) Delete(row tabletest.Row) {
	snapshot := e.snapshot()
	for key, old := range e.state().files {
		file := snapshot.Files[slices.IndexFunc(snapshot.Files, func(f table.File) bool { return f.Location == key.location })]
		deleted := roaring64.New()
		if file.Deleted != nil {
			var err error
			deleted, err = file.Deleted(e.t.Context())
			must(e.t, err)
		}
		file.Deleted = nil
		if at := slices.Index(tabletest.Read(e.t, snapshot.Schema, file), row); at >= 0 {
			deleted.Add(uint64(at))
			changed := *old
			changed.Vector, changed.DataChange = e.writeVector(deleted), true
			e.commit(action{Add: &changed}, action{Remove: old})
		}
	}
}

func (e engine) writeVector(deleted *roaring64.Bitmap) *deletionVector {
	bitmap, err := deleted.ToBytes()
	must(e.t, err)
	data, name := append(binary.LittleEndian.AppendUint32(nil, portableBitmap), bitmap...), uuid.New().String()+".bin"
	file := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...)
	e.put(name, binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(data)))
	location := strings.ReplaceAll(storage.Join(e.root, name), "%", "%25")
	return &deletionVector{storedByPath, location, new(int64(1)), int64(len(data)), int64(deleted.GetCardinality())}
}

func (e engine) DropRegion(region string) {
	var actions []action
	for _, file := range e.state().files {
		if *file.PartitionValues["region"] == region {
			actions = append(actions, action{Remove: &fileAction{Path: file.Path, Vector: file.Vector, DataChange: true}})
		}
	}
	e.commit(actions...)
}

func (e engine) AddNote() {
	changed := e.state().metadata
	changed.SchemaString = structOf("id long", "note string", "value long", "region string", "shift string")
	e.commit(action{Metadata: &changed})
}

type (
	checkpointRow struct {
		Protocol *checkpointProtocol `parquet:"protocol"`
		Metadata *checkpointMetadata `parquet:"metaData"`
		Add      *checkpointAdd      `parquet:"add"`
	}
	checkpointProtocol struct {
		MinReaderVersion int      `parquet:"minReaderVersion"`
		MinWriterVersion int      `parquet:"minWriterVersion"`
		ReaderFeatures   []string `parquet:"readerFeatures,list"`
		WriterFeatures   []string `parquet:"writerFeatures,list"`
	}
	checkpointMetadata struct {
		ID         string   `parquet:"id"`
		Schema     string   `parquet:"schemaString"`
		Partitions []string `parquet:"partitionColumns,list"`
	}
	checkpointAdd struct {
		Path      string            `parquet:"path"`
		Partition map[string]string `parquet:"partitionValues"`
		Size      int64             `parquet:"size"`
		Stats     string            `parquet:"stats"`
		Vector    *checkpointVector `parquet:"deletionVector"`
	}
	checkpointVector struct {
		StorageType    string `parquet:"storageType"`
		PathOrInlineDv string `parquet:"pathOrInlineDv"`
		Offset         *int64 `parquet:"offset"`
		SizeInBytes    int64  `parquet:"sizeInBytes"`
		Cardinality    int64  `parquet:"cardinality"`
	}
)

func (e engine) Checkpoint() {
	s := e.state()
	rows := []checkpointRow{
		{Protocol: (*checkpointProtocol)(&s.protocol)},
		{Metadata: &checkpointMetadata{s.metadata.ID, s.metadata.SchemaString, s.metadata.PartitionColumns}},
	}
	for _, file := range s.files {
		partition := map[string]string{"region": *file.PartitionValues["region"], "shift": *file.PartitionValues["shift"]}
		rows = append(rows, checkpointRow{Add: &checkpointAdd{file.Path, partition, file.Size, file.Stats, (*checkpointVector)(file.Vector)}})
	}
	var data bytes.Buffer
	must(e.t, parquet.Write(&data, rows))
	e.put(fmt.Sprintf("%s/%020d.checkpoint.parquet", logFolder, s.version), data.Bytes())
}
