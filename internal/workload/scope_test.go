package workload

import (
	"fmt"
	"strings"
	"testing"

	"floorplan/internal/sql/lex"
	"floorplan/internal/workload/workloadtest"
)

func TestFiltersGoOnlyWhereAnEngineCouldPutThem(t *testing.T) {
	for _, d := range dialects {
		check(t, d, "", filters, `
			SELECT * FROM (SELECT n AS m FROM t WHERE id = 1) x WHERE m = 2 ==> id = 1 AND n = 2
			WITH c AS (SELECT * FROM t) SELECT 1 FROM c a, c b WHERE a.n = 1 AND b.n = 2 ==> n = 1 | n = 2
			WITH unused AS (SELECT * FROM t WHERE n = 1) SELECT 1 FROM t ==> true
			WITH t AS (SELECT id AS n FROM t) SELECT 1 FROM t WHERE n = 1 ==> id = 1
			SELECT 1 FROM (SELECT n FROM t LIMIT 5) x WHERE n = 2 ==> true
			SELECT 1 FROM (SELECT n, rank() OVER (ORDER BY id) AS r FROM t WHERE id > 0) x WHERE n = 2 ==> id > 0
			SELECT 1 FROM (SELECT s, max(n) AS n FROM t GROUP BY s) x WHERE n = 2 AND s = 'a' ==> s = 'a'
			SELECT 1 FROM (SELECT s FROM t GROUP BY ROLLUP (s)) x WHERE s IS NULL ==> true
			SELECT s, sum(n) AS n FROM t GROUP BY s HAVING n > 2 AND s = 'a' ==> s = 'a'
			SELECT 1 FROM (SELECT id, n FROM t UNION ALL SELECT n, id FROM t) x WHERE id = 2 ==> id = 2 | n = 2
			SELECT 1 FROM t JOIN u ON t.id = u.k WHERE u.k IN (1, 2) ==> (id = 1 OR id = 2)
			SELECT 1 FROM t, u, v WHERE t.id = u.k AND u.k = v.k AND v.k > 3 ==> id > 3
			SELECT 1 FROM u JOIN t USING (id) WHERE id = 3 ==> id = 3
			SELECT 1 FROM t JOIN (SELECT k FROM u WHERE k = 3) x ON id = x.k ==> id = 3
			SELECT 1 FROM t LEFT JOIN u ON t.id = u.k AND t.n = 1 AND u.k = 2 ==> true
			SELECT 1 FROM u LEFT JOIN t ON t.id = u.k AND t.n = 1 WHERE u.k = 2 ==> n = 1 AND id = 2
			SELECT 1 FROM u LEFT JOIN t ON t.id = u.k WHERE t.n IS NULL ==> true
			SELECT 1 FROM u LEFT JOIN t ON t.id = u.k WHERE t.n = 1 OR t.n IS NULL ==> true
			SELECT 1 FROM t RIGHT JOIN u ON t.id = u.k WHERE t.n = 1 ==> n = 1
			SELECT 1 FROM u FULL JOIN t ON t.id = u.k AND t.n = 1 WHERE u.k = 2 ==> true
			SELECT 1 FROM t, u WHERE (t.n = 1 AND u.k = 1) OR (t.n = 2 AND u.k = 2) ==> (n = 1 OR n = 2)
			SELECT 1 FROM t WHERE id IN (SELECT k FROM u WHERE k < 9) ==> id < 9
			SELECT 1 FROM t WHERE id NOT IN (SELECT k FROM u WHERE k < 9) ==> true
			SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.id AND u.k = 9) ==> id = 9
			SELECT 1 FROM t WHERE EXISTS (SELECT count(*) FROM u WHERE u.k = t.id AND u.k = 9) ==> true
			SELECT 1 FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.k = t.id AND t.n = 9) ==> true
			SELECT (SELECT max(n) FROM t WHERE t.id = u.k) FROM u WHERE u.k = 4 ==> id = 4
			SELECT 1 FROM t WHERE id IN (SELECT k FROM u WHERE n = 1) ==> true
			WITH RECURSIVE r AS (SELECT id FROM t WHERE n = 1 UNION ALL SELECT id + 1 FROM r) SELECT 1 FROM r WHERE id = 5 ==> n = 1
			CREATE VIEW v AS SELECT id AS k FROM t WHERE s IN ('a', 'b'); SELECT 1 FROM v WHERE k = 1 ==> (s = 'a' OR s = 'b') AND id = 1
			SELECT 1 FROM v WHERE k = 1; CREATE OR REPLACE VIEW v (k) AS SELECT n FROM t ==> n = 1
			INSERT INTO u (k) SELECT id FROM t WHERE n = 1 ==> n = 1
			CREATE TABLE u AS (SELECT id FROM t WHERE n = 1) ==> n = 1
			MERGE INTO t USING u AS x ON t.id = x.k AND t.n = 1 WHEN MATCHED THEN UPDATE SET s = x.s WHEN NOT MATCHED THEN INSERT (id) VALUES (x.k) ==> n = 1
			MERGE INTO t USING u ON t.id = u.k AND t.n = 1 WHEN NOT MATCHED BY SOURCE THEN DELETE ==> true
			MERGE INTO u USING t ON t.id = u.k AND t.n = 1 WHEN NOT MATCHED THEN INSERT (k) VALUES (t.id) ==> true`)
	}
}

func TestDialectsOwnSyntax(t *testing.T) {
	check(t, lex.DuckDB, "", filters, `
		FROM 'lake/t/*.parquet' WHERE n = 1 ==> n = 1
		SELECT 1 FROM read_parquet(['s3://b/t/n=1/*.parquet', 's3://b/t/n=2/*.parquet'], hive_partitioning = true) ==> (n = 1 OR n = 2)
		SELECT t.n FROM "t.parquet" WHERE t.n = 1 ==> n = 1
		SELECT n + 0 AS m, id AS k FROM t WHERE k = 1 ==> id = 1
		SELECT 1 FROM (SELECT * REPLACE (id AS n) FROM t) WHERE n = 1 ==> id = 1
		SELECT 1 FROM (SELECT * FROM t QUALIFY row_number() OVER () = 1) WHERE n = 1 ==> true
		SELECT 1 FROM (SELECT DISTINCT ON (s) * FROM t) WHERE n = 1 ==> true
		SELECT 1 FROM u ASOF JOIN t ON u.ts >= t.ts WHERE t.n = 1 ==> true
		SELECT 1 FROM t ANTI JOIN u ON t.id = u.k AND t.n = 1 ==> true
		SELECT 1 FROM t x(a, b) WHERE b = 1 ==> n = 1
		SELECT list_transform(items, n -> n.sku) FROM t WHERE s ->> 'a' IS NULL AND n = 1 ==> n = 1 [blind s ->> ? IS NULL: true]
		PIVOT (FROM t WHERE n = 1) ON s USING sum(price) ==> n = 1
		SET VARIABLE least = 2 + 1; COPY (FROM t WHERE n > getvariable('least')) TO 'out.parquet' ==> n > 3`)
	check(t, lex.BigQuery, "", filters, `
		SELECT 1 FROM ´my-project.shop.t´ WHERE t.n = 1 ==> n = 1
		SELECT 1 FROM my-project-42.shop.t e, e.items i WHERE i.count = 2 AND n = 1 # note ==> n = 1
		SELECT 1 FROM shop.t* WHERE _TABLE_SUFFIX > '2026' AND n = 1 ==> n = 1
		SELECT 1 FROM ´shop.t_*´ QUALIFY ROW_NUMBER() OVER (ORDER BY n) = 1 ==> true
		SELECT (SELECT AS STRUCT 1 AS a).* FROM t WHERE n = 1 ==> n = 1
		FROM t |> WHERE n = 1 |> EXTEND id AS k |> WHERE k = 2 |> AGGREGATE COUNT(*) AS c GROUP BY s |> WHERE s = 'a' AND c > 1 ==> n = 1 AND id = 2 AND s = 'a'
		DECLARE since DATE DEFAULT '2026-01-01'; SET since = since + 1; BEGIN SELECT 1 FROM t WHERE d > since; END ==> d > '2026-01-02'
		DECLARE top DEFAULT (SELECT MAX(n) FROM t WHERE id = 1); IF top > 1 THEN SELECT 1 FROM t WHERE n = top; END IF ==> id = 1 | true [unbound n 1 false false]
		EXECUTE IMMEDIATE 'SELECT 1 FROM t WHERE n = 1' ==> n = 1
		CREATE OR REPLACE TABLE p-1.x.u PARTITION BY d OPTIONS (description = 'as') AS SELECT * FROM t WHERE n = 1 ==> n = 1
		{{ config(materialized='table') }} SELECT 1 FROM {{ ref('t') }} WHERE n = 1 ==> n = 1`)
	check(t, lex.Spark, "", filters, `
		SELECT x FROM t LATERAL VIEW OUTER explode(items) e AS x WHERE n = 1 DISTRIBUTE BY s SORT BY n ==> n = 1
		SELECT * EXCEPT (s) FROM t VERSION AS OF 3 LEFT SEMI JOIN u ON id = u.k AND n = 1 ==> n = 1
		INSERT OVERWRITE TABLE u PARTITION (day = '1') SELECT CAST(items AS ARRAY<STRUCT<a: INT, b: INT>>) FROM delta.´/lake/t´ WHERE n = 1 ==> n = 1
		SELECT 1 FROM (SELECT s FROM t GROUP BY s WITH ROLLUP) WHERE s IS NULL ==> true`)
	check(t, lex.Trino, "", filters, `
		SELECT x, CAST(s AS MAP(VARCHAR, ARRAY(INT))) FROM hive.shop.t CROSS JOIN UNNEST(items) WITH ORDINALITY AS i(x, o) WHERE n = 1 ==> n = 1
		SELECT listagg(s, ',' ON OVERFLOW ERROR) WITHIN GROUP (ORDER BY n) FROM t FOR VERSION AS OF 7 WHERE n = 1 OFFSET 1 LIMIT 2 ==> n = 1`)
	check(t, lex.Snowflake, "", filters, `
		SELECT f.value:a.b[0]::string FROM db..t AT(OFFSET => -60), LATERAL FLATTEN(input => items, outer => true) f WHERE n = 1 ==> n = 1
		SELECT 1 FROM (SELECT TOP 5 n FROM t) WHERE n = 1 ==> true
		SELECT n FROM t WHERE n = 1 MINUS SELECT id FROM IDENTIFIER('t') SAMPLE (10) ==> n = 1 | true
		SET least = 3; SELECT lag(n) IGNORE NULLS OVER (ORDER BY id) FROM t WHERE n > $least ==> n > 3`)
}

func TestOnlyNeededColumnsAreRead(t *testing.T) {
	columns := func(u Usage) string {
		var names []string
		for _, column := range u.Scans[0].Columns {
			names = append(names, events.Schema[column].Name())
		}
		return strings.Join(names, " ")
	}
	check(t, lex.BigQuery, "", columns, `
		SELECT COUNT(*) FROM t ==>
		SELECT s FROM t WHERE n = 1 GROUP BY s, d ORDER BY MAX(id) ==> id n s d
		SELECT n FROM (SELECT * FROM t) ==> n
		SELECT m FROM (SELECT n + id AS m, s FROM t UNION ALL SELECT 1, 'a') ==> id n
		SELECT n FROM (SELECT DISTINCT n, s FROM t) ==> n s
		SELECT * EXCEPT (id, n, s, ts, d, price, f, items) FROM t ==> ok geo.city geo.zip
		SELECT g.zip FROM (SELECT geo AS g FROM t) ==> geo.zip
		SELECT i.sku FROM t, UNNEST(items) AS i ==> items.sku
		SELECT (SELECT SUM(count) FROM UNNEST(items)) FROM t ==> items.count
		SELECT 1 FROM t, UNNEST(items) ==> items.sku items.count
		SELECT 1 FROM u WHERE EXISTS (SELECT * FROM t WHERE t.id = u.k) ==> id
		SELECT TO_JSON_STRING(x) FROM (SELECT n, s FROM t) x ==> n s
		SELECT DATE_DIFF(d, d, DAY) AS n FROM t ORDER BY s ==> s d
		UPDATE t SET s = CAST(n AS STRING) WHERE id = 1 ==> id n`)
}

func TestJoinsAndWrites(t *testing.T) {
	joins := func(u Usage) string { return fmt.Sprint(u.Scans[0].Joins) }
	check(t, lex.DuckDB, "", joins, `
		SELECT 1 FROM t JOIN shop.u ON n = u.k ==> [{1 shop.u k true}]
		SELECT 1 FROM t LEFT JOIN (SELECT k AS j FROM u) ON n = j ==> [{1 u k false}]
		SELECT 1 FROM t, orders, customer WHERE id = o_key AND o_who = c_key ==> [{0 orders o_key true}]
		SELECT 1 FROM t WHERE id IN (SELECT k FROM u) ==> [{0 u k true}]
		MERGE INTO t USING u ON t.id = u.k WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT * ==> [{0 u k true}]`)
	writes := func(u Usage) string {
		w := u.Writes[0]
		return fmt.Sprintln(w.Kind, w.Rows, workloadtest.SQL(w.Filter, events.Schema), len(u.Scans))
	}
	for _, d := range dialects {
		check(t, d, "SELECT 1 FROM t; ", func(u Usage) string { return strings.TrimSpace(writes(u)) }, `
			INSERT INTO t (id, s) VALUES (1, 'a'), (2, 'b'), (3, NULL) ==> insert 3 true 1
			UPDATE t SET n = n + 1, s = 'a' FROM u WHERE t.id = u.k AND u.k = 4 ==> update 0 true 2
			UPDATE t SET n = n + 1, s = 'a' WHERE id = 4 ==> update 0 id = 4 2
			DELETE FROM t WHERE d < DATE '2020-01-01' ==> delete 0 d < '2020-01-01' 2`)
	}
}

func TestNoFilterIsClaimedThatAStatementLacks(t *testing.T) {
	check(t, lex.Spark, "", filters, `
		SELECT 1 FROM prod.t; CREATE TEMP VIEW t AS SELECT * FROM prod.t WHERE n = 5; SELECT 1 FROM t ==> true | n = 5
		CREATE VIEW v AS SELECT * FROM t WHERE n = 1; SELECT 1 FROM v; CREATE OR REPLACE VIEW v AS SELECT * FROM t WHERE n = 2; SELECT 1 FROM v ==> n = 1 | n = 2
		CREATE VIEW v AS SELECT * FROM t WHERE n = 1; SELECT 1 FROM main.v ==> n = 1
		CREATE VIEW v AS SELECT sum(id) AS v FROM t WHERE n = 1; SELECT 1 FROM main.v ==> n = 1
		CREATE VIEW base AS SELECT * FROM prod.t; CREATE VIEW t AS SELECT * FROM base WHERE n = 5; SELECT 1 FROM prod.t WHERE id = 1 ==> id = 1
		CREATE VIEW i AS FROM t SELECT * WHERE n = 1; CREATE VIEW o AS SELECT * FROM i; SELECT 1 FROM o; CREATE VIEW i AS SELECT * FROM t; SELECT 1 FROM o ==> n = 1 | true
		SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.id AND u.k = 5 HAVING count(*) = 0) ==> true
		SELECT s FROM t GROUP BY s HAVING approx_percentile(n, 0.5) > 5 ==> true
		SELECT 1 FROM ${catalog}.${schema}.t WHERE n = 1 ==> n = 1`)
	check(t, lex.BigQuery, "", filters, `
		DECLARE s STRING DEFAULT 'a'; SELECT 1 FROM t WHERE s = 'b' ==> s = 'b'
		DECLARE mode STRING DEFAULT 'a'; SELECT 1 FROM t WHERE mode = 'a' OR n = 1 ==> true
		MERGE t USING (SELECT * FROM u) x ON FALSE WHEN NOT MATCHED BY SOURCE AND t.n IN (1) THEN DELETE WHEN NOT MATCHED THEN INSERT ROW ==> n = 1`)
}

func TestAWriteToAPathIsTheTables(t *testing.T) {
	if usage := use(t, lex.Spark, "UPDATE delta.`/lake/t` SET n = 1 WHERE id = 2"); len(usage.Writes) != 1 || !usage.Scans[0].Changes {
		t.Errorf("got %+v", usage)
	}
}
