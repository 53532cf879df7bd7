// Command floorplan lays out a table so that its queries read the least.
package main

import (
	"io"
	"log"
	"os"

	"floorplan/internal/cli"
)

func main() {
	log.SetOutput(io.Discard) // iceberg-go remarks there on every use of a catalog that pyiceberg made
	os.Exit(cli.Main())
}
