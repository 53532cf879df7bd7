// Command floorplan lays out a table so that its queries read the least.
package main

import (
	"os"

	"floorplan/internal/cli"
)

func main() { os.Exit(cli.Main()) }
