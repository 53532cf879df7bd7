// Command filters prints the scans that floorplan finds in a log, for the interoperability tests
// to check against DuckDB. Its arguments are the log and the Parquet files of its tables.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"floorplan/internal/querylog"
	"floorplan/internal/storage"
	"floorplan/internal/table/folder"
	"floorplan/internal/workload"
	"floorplan/internal/workload/workloadtest"
)

type scan struct {
	Query         int
	Table, Filter string
	Columns       []string
}

func main() {
	ctx := context.Background()
	queries, err := workload.Read(ctx, querylog.Source{Path: os.Args[1]})
	if err != nil {
		log.Fatal(err)
	}
	var tables []workload.Table
	for _, path := range os.Args[2:] {
		snapshot, err := folder.Open(storage.Disk{}, path).Snapshot(ctx)
		if err != nil {
			log.Fatal(err)
		}
		tables = append(tables, workload.Table{Name: snapshot.Name, Schema: snapshot.Schema, InfersRanges: true})
	}
	binding := queries.Bind(tables...)
	var scans []scan
	for i, t := range tables {
		usage, err := binding.Usage(i)
		if err != nil {
			log.Fatal(err)
		}
		for _, s := range usage.Scans {
			found := scan{Query: s.Query, Table: t.Name, Filter: workloadtest.SQL(s.Filter, t.Schema)}
			for _, column := range s.Columns {
				found.Columns = append(found.Columns, t.Schema[column].Name())
			}
			scans = append(scans, found)
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"Queries": binding.Coverage(), "Scans": scans}); err != nil {
		log.Fatal(err)
	}
}
