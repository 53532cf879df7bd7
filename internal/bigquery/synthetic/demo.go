package synthetic

const (
	gigabyte = 1e9
	tebibyte = 1 << 40
)

// Events is a flat 5 TiB table that is asked about days and users.
func Events() Table {
	return Table{
		Name: "events", Bytes: 5 * tebibyte, AgeDays: 700,
		Columns: "event_ts TIMESTAMP; user_id INT64; event_name STRING; country STRING; payload JSON",
		Queries: []Query{
			{SQL: "SELECT event_name, event_ts FROM $table WHERE DATE(event_ts) = '$day' AND user_id = $id", Count: 420, Share: 0.15},
			{SQL: "SELECT event_name, COUNT(*) FROM $table WHERE event_ts >= '$day' GROUP BY event_name", Count: 90, Share: 0.12, Project: "acme-bi"},
			{SQL: "SELECT MAX(event_ts) FROM $table WHERE user_id = $id", Count: 6, Share: 0.06},
		},
	}
}

// Demo is a small project with one of each common fault.
func Demo() []Table {
	return []Table{
		Events(),
		{
			Name: "orders", Bytes: 2000 * gigabyte, AgeDays: 900, Partitions: 900,
			Columns: "ordered_at TIMESTAMP; customer_id INT64; status STRING; amount NUMERIC",
			Clauses: "PARTITION BY DATE(ordered_at)\nCLUSTER BY status",
			Queries: []Query{
				{SQL: "SELECT SUM(amount) FROM $table WHERE ordered_at >= '2026-01-01' AND customer_id = $id", Count: 500, Share: 0.17},
				{SQL: "SELECT SUM(amount) FROM $table WHERE FORMAT_TIMESTAMP('%Y-%m', ordered_at) = '$month'", Count: 40, Share: 0.43},
			},
		},
		{
			Name: "requests", Bytes: 400 * gigabyte, AgeDays: 200,
			Columns: "request_id STRING; path STRING; status INT64; headers JSON",
			Queries: []Query{{SQL: "SELECT * FROM $table WHERE request_id = '$token'", Count: 150, Share: 1}},
		},
		{
			Name: "readings", Bytes: 90 * gigabyte, AgeDays: 360, Partitions: 8640,
			Columns: "taken_at TIMESTAMP; sensor INT64; celsius FLOAT64",
			Clauses: "PARTITION BY TIMESTAMP_TRUNC(taken_at, HOUR)\nOPTIONS(require_partition_filter=true)",
			Queries: []Query{{SQL: "SELECT AVG(celsius) FROM $table WHERE DATE(taken_at) = '$day'", Count: 60, Share: 0.002}},
		},
		{
			Name: "stores", Bytes: 0.2 * gigabyte, AgeDays: 900,
			Columns: "store_id INT64; country STRING; name STRING",
			Queries: []Query{{SQL: "SELECT name FROM $table WHERE country = '$country'", Count: 200, Share: 0.85}},
		},
	}
}
