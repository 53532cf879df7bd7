package tabletest

import (
	"context"

	"floorplan/internal/apply"
	"floorplan/internal/spark"
	"floorplan/internal/spark/connect"
	"floorplan/internal/spark/sparktest"
)

// onSpark gives a cluster, which reads raw files, a table with a deleted row and a column that older files lack.
func onSpark(w *world) {
	address := sparktest.Address(w)
	w.deleteFirst()
	w.writer.AddNote()
	w.append("new", "eu")
	job := w.job("sort(note, value)")
	job.Rewriter = apply.Cluster{Store: w.store, Open: func(ctx context.Context) (spark.Session, error) { return connect.Open(ctx, address) }}
	w.rewrite(job)
	w.checkNoStrays()
}
