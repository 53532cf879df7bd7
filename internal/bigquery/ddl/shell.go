package ddl

import (
	"strings"

	"floorplan/internal/bigquery/catalog"
)

// ShellWord quotes text as one word of a shell command.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// HereDocument is the end of a shell command that feeds it text, with nothing expanded.
func HereDocument(text string) string {
	end := "SQL"
	for strings.Contains(text, end) {
		end += "_"
	}
	return "<<'" + end + "'\n" + text + "\n" + end
}

// bqName is a table's name as the bq tool takes it.
func bqName(n catalog.Name) string {
	if n.Project == "" {
		return ShellWord(n.String())
	}
	return ShellWord(n.Project + ":" + n.Dataset + "." + n.Table)
}

// Recluster is the command that changes a table's clustering columns in place. SQL cannot.
func Recluster(name catalog.Name, cluster []string) string {
	return "bq update " + clusteringFlag(cluster) + " " + bqName(name)
}

func clusteringFlag(cluster []string) string {
	return "--clustering_fields=" + ShellWord(strings.Join(cluster, ","))
}
