package floorplan

import (
	"context"

	"floorplan/internal/workload"
)

// WorkloadSummary is what a log filters and joins on, by table.
type WorkloadSummary = workload.Summary

// Workload sums up query logs. It needs no table, and its result holds none of the logs' constants.
func Workload(ctx context.Context, queries Queries) (WorkloadSummary, error) {
	log, err := queries.read(ctx)
	if err != nil {
		return WorkloadSummary{}, err
	}
	return log.Summary(), nil
}
