package floorplan

import (
	"context"

	"floorplan/internal/apply"
	"floorplan/internal/spark"
	"floorplan/internal/spark/connect"
	"floorplan/internal/storage/cloud"
)

// SparkSQL is what Rewrite.Emit takes.
const SparkSQL = "spark-sql"

func (r Rewrite) checkSpark() error {
	switch {
	case r.Emit != "" && r.Emit != SparkSQL:
		return wrongOptions("--emit takes %s", SparkSQL)
	case r.Emit != "" && r.Spark != "":
		return wrongOptions("give either --spark, to run the job, or --emit, to print it")
	case r.Emit != "" && r.InPlace:
		return wrongOptions("a printed job cannot commit to a table: give --to DIR, or --spark instead of --emit")
	case r.Spark != "":
		if _, err := connect.Parse(r.Spark); err != nil {
			return optionsError{err}
		}
	}
	return nil
}

// handToSpark has a cluster do a job, or has it printed, if the options say so.
func (r Rewrite) handToSpark(job *apply.Job) {
	job.Store, job.Emit = cloud.New(), r.Emit != ""
	if r.Spark != "" {
		job.Rewriter = apply.Cluster{Store: job.Store, Open: func(ctx context.Context) (spark.Session, error) { return connect.Open(ctx, r.Spark) }}
	}
}
