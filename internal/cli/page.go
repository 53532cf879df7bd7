package cli

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"floorplan/internal/report/page"
)

func addHTMLFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("html", "", "also write the report as one self-contained page, to this `FILE`")
}

// writePage saves a report, if --html named a file.
func writePage(path string, p page.Page) error {
	if path == "" {
		return nil
	}
	var html bytes.Buffer
	err := p.Write(&html)
	if err == nil {
		err = os.WriteFile(path, html.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing the page: %w", err)
	}
	return nil
}
