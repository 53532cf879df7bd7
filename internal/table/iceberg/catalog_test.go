package iceberg

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"floorplan/internal/apply"
	"floorplan/internal/table"
	"floorplan/internal/table/tabletest"
)

func snapshotAt(t *testing.T, uri, name string) (*table.Snapshot, error) {
	opened, err := Open(t.Context(), uri, name)
	if err != nil {
		return nil, err
	}
	return opened.Snapshot(t.Context())
}

func TestSQLiteAddresses(t *testing.T) {
	l := newLake(t, nil)
	file := strings.TrimPrefix(l.uri, "sqlite:///")
	t.Chdir(filepath.Dir(file))
	for _, uri := range []string{l.uri, "sqlite://" + file, "sqlite:///catalog.db", "sqlite:///catalog.db?name=lake"} {
		if snapshot, err := snapshotAt(t, uri, "db.events"); err != nil || len(snapshot.Files) != 4 || snapshot.Name != "events" {
			t.Errorf("%s gave %+v, %v", uri, snapshot, err)
		}
	}
	for _, c := range [][3]string{
		{l.uri, "db.evnets", "has no table db.evnets"},
		{l.uri + "?name=other", "db.events", "has no table db.events"},
		{l.uri, "events", "namespace.table"},
		{"sqlite:///absent.db", "db.events", "no SQLite catalog at absent.db"},
		{"thrift://metastore", "db.events", "a catalog is sqlite:///FILE"},
	} {
		_, err := snapshotAt(t, c[0], c[1])
		expectError(t, err, c[2])
	}
	if _, err := snapshotAt(t, "postgresql://me:secret@host:port/db", "db.events"); !errors.Is(err, ErrAddress) || strings.Contains(err.Error(), "secret") {
		t.Errorf("a wrong URI gave %v", err)
	}
}

func TestAMetadataFileIsOnlyRead(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	snapshot, err := OpenFile(l.load().MetadataLocation()).Snapshot(t.Context())
	must(t, err)
	if len(snapshot.Files) != 4 || snapshot.Identity != l.snapshot().Identity {
		t.Errorf("the file gives %+v", snapshot)
	}
	_, err = apply.Run(t.Context(), tabletest.JobFor(t, snapshot, "sort(value)"))
	expectError(t, err, "--catalog")
}

func TestARESTCatalogGetsItsTokenAndWarehouse(t *testing.T) {
	l := newLake(t, nil)
	t.Setenv(tokenVariable, "sesame")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch loaded := l.load(); {
		case r.Header.Get("Authorization") != "Bearer sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/api/v1/config":
			_ = json.NewEncoder(w).Encode(map[string]any{"overrides": map[string]string{"prefix": r.URL.Query().Get("warehouse")}})
		case r.URL.Path == "/api/v1/main/namespaces/db/tables/events":
			_ = json.NewEncoder(w).Encode(map[string]any{"metadata-location": loaded.MetadataLocation(), "metadata": loaded.Metadata()})
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	snapshot, err := snapshotAt(t, server.URL+"/api?warehouse=main", "db.events")
	must(t, err)
	if len(snapshot.Files) != 4 {
		t.Errorf("the table has %d files", len(snapshot.Files))
	}
}

// glueTable is as much of AWS Glue as one table needs. It loses the first race to update it.
type glueTable struct {
	Name, DatabaseName, TableType, VersionId string
	Parameters                               map[string]string
	updates                                  int
}

func (g *glueTable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		VersionId  string
		TableInput glueTable
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	if r.Header.Get("X-Amz-Target") == "AWSGlue.UpdateTable" {
		if g.updates++; g.updates == 1 || request.VersionId != g.VersionId {
			http.Error(w, `{"__type": "ConcurrentModificationException"}`, http.StatusBadRequest)
			return
		}
		g.Parameters, g.VersionId = request.TableInput.Parameters, strconv.Itoa(g.updates)
	}
	_ = json.NewEncoder(w).Encode(map[string]*glueTable{"Table": g})
}

func TestGlue(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	l := newLake(t, nil)
	glue := &glueTable{Name: "events", DatabaseName: "db", TableType: "EXTERNAL_TABLE", VersionId: "0",
		Parameters: map[string]string{"table_type": "ICEBERG", "metadata_location": l.load().MetadataLocation()}}
	server := httptest.NewServer(glue)
	defer server.Close()
	uri := "glue://?" + url.Values{
		"glue.endpoint": {server.URL}, "glue.region": {"us-east-1"}, "glue.access-key-id": {"test"}, "glue.secret-access-key": {"test"},
	}.Encode()
	before, err := snapshotAt(t, uri, "db.events")
	must(t, err)
	_, err = apply.Run(t.Context(), tabletest.JobFor(t, before, "sort(value)"))
	must(t, err)
	after, err := snapshotAt(t, uri, "db.events")
	must(t, err)
	if len(after.Files) != 2 || after.Files[0].Rows+after.Files[1].Rows != 40 || glue.updates != 2 {
		t.Errorf("after %d updates the files are %+v", glue.updates, after.Files)
	}
}
