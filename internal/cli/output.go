package cli

import (
	"encoding/json"
	"os"

	"golang.org/x/term"

	"floorplan/internal/report"
)

// show prints a result on standard output: as JSON under --json, and otherwise as describe words it.
func show[R any](a *app, result R, describe func(*report.Text, R)) error {
	if a.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	// A job that the user asked for is all of the output, so that it can be sent to a file.
	if emitted, ok := any(result).(interface{ Script() string }); ok && emitted.Script() != "" {
		_, err := os.Stdout.WriteString(emitted.Script())
		return err
	}
	text := report.Text{Colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
	describe(&text, result)
	_, err := text.WriteTo(os.Stdout)
	return err
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
