// Command library calls floorplan's library from another module, with a few of the command line's flags.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"

	"floorplan"
)

func main() {
	var table floorplan.Table
	var rewrite floorplan.Rewrite
	var criteria floorplan.Criteria
	verb, args := os.Args[1], os.Args[2:]
	if verb != "workload" {
		table.Location, args = args[0], args[1:]
	}
	flags := flag.NewFlagSet(verb, flag.ExitOnError)
	path := flags.String("queries", "", "")
	flags.StringVar(&table.Catalog, "catalog", "", "")
	flags.StringVar(&table.Name, "name", "", "")
	flags.StringVar(&criteria.Layout, "layout", "", "")
	flags.Int64Var(&criteria.Sizes.RowGroupRows, "row-group-rows", 0, "")
	flags.StringVar(&rewrite.To, "to", "", "")
	flags.BoolVar(&rewrite.InPlace, "in-place", false, "")
	flags.BoolVar(&rewrite.SafeWriters, "safe-writers", false, "")
	_ = flags.Parse(args) // it exits on an error
	criteria.Queries = floorplan.LogFiles(*path)

	switch ctx := context.Background(); verb {
	case "workload":
		show(floorplan.Workload(ctx, criteria.Queries))
	case "inspect":
		show(floorplan.Inspect(ctx, table))
	case "measure":
		show(floorplan.Measure(ctx, floorplan.MeasureOptions{Table: table, Queries: criteria.Queries}))
	case "advise":
		show(floorplan.Advise(ctx, floorplan.AdviseOptions{Tables: []floorplan.Table{table}, Criteria: criteria}))
	case "apply":
		show(floorplan.Apply(ctx, floorplan.ApplyOptions{Table: table, Layout: criteria.Layout, Rewrite: rewrite}))
	case "optimize":
		show(floorplan.Optimize(ctx, floorplan.OptimizeOptions{Table: table, Criteria: criteria, Rewrite: rewrite}))
	case "maintain":
		show(floorplan.Maintain(ctx, floorplan.MaintainOptions{Table: table, Queries: criteria.Queries, Rewrite: rewrite}))
	case "undo":
		show(floorplan.Undo(ctx, floorplan.UndoOptions{Table: table, SafeWriters: rewrite.SafeWriters}))
	default:
		log.Fatal("unknown verb ", verb)
	}
}

func show[R any](result R, err error) {
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		log.Fatal(err)
	}
}
