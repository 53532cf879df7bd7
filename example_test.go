package floorplan_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"floorplan"
	"floorplan/internal/demo"
)

// exampleLake makes a folder with a table, events, and a log, queries.sql.
func exampleLake() string {
	dir, err := os.MkdirTemp("", "floorplan-example-")
	if err == nil {
		err = demo.Write(filepath.Join(dir, "events", "first.parquet"), demo.Events(0, 30, 3000), 2000)
	}
	if err == nil {
		err = demo.WriteLog(filepath.Join(dir, "queries.sql"), demo.Audience(demo.Product).Queries(1, 30, 200))
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

func ExampleOptimize() {
	lake := exampleLake()
	defer os.RemoveAll(lake)

	optimized, err := floorplan.Optimize(context.Background(), floorplan.OptimizeOptions{
		Table:   floorplan.Table{Location: filepath.Join(lake, "events")},
		Queries: floorplan.LogFiles(filepath.Join(lake, "queries.sql")),
		Sizes:   floorplan.Sizes{RowGroupRows: 2000},
		To:      filepath.Join(lake, "events_v2"),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(optimized.Applied.Rows, "rows rewritten")
	fmt.Println("reads under half:", optimized.Measured.BytesPerQuery < optimized.Tables[0].BytesBefore/2)
	// Output:
	// 90000 rows rewritten
	// reads under half: true
}

func ExampleMeasure() {
	lake := exampleLake()
	defer os.RemoveAll(lake)

	measured, err := floorplan.Measure(context.Background(), floorplan.MeasureOptions{
		Table:   floorplan.Table{Location: filepath.Join(lake, "events")},
		Queries: floorplan.LogFiles(filepath.Join(lake, "queries.sql")),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("a query reads %.0f of %d row groups\n", measured.GroupsPerQuery, measured.Groups)
	// Output: a query reads 29 of 45 row groups
}

func ExampleMaintain() {
	lake := exampleLake()
	defer os.RemoveAll(lake)

	table := floorplan.Table{Location: filepath.Join(lake, "events"), Name: "events"}
	for _, night := range []string{"monday", "tuesday"} {
		maintained, err := floorplan.Maintain(context.Background(), floorplan.MaintainOptions{
			Table:   table,
			Queries: floorplan.LogFiles(filepath.Join(lake, "queries.sql")),
			Sizes:   floorplan.Sizes{RowGroupRows: 2000},
			To:      filepath.Join(lake, night),
		})
		if err != nil {
			log.Panic(err)
		}
		if maintained.To != "" {
			table.Location = maintained.To
		}
		fmt.Println(night, maintained.Action)
	}
	// Output:
	// monday switched
	// tuesday kept
}
