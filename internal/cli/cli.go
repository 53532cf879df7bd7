// Package cli is the command line: each command parses flags, calls the library and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

const (
	exitSuccess = iota
	exitFailure
	exitUsage
	exitLeftAlone
)

// errLeftAlone ends a command that wrote nothing to --to, and has already printed why.
var errLeftAlone = errors.New("the table is best left alone")

// usageError is a mistake in the command line.
type usageError struct{ error }

func wrongUsage(message string) error { return usageError{errors.New(message)} }

// app is what the commands share.
type app struct {
	json bool
	// started is set once the command line has parsed: any error before that is wrong usage.
	started bool
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	var a app
	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, errLeftAlone):
		return exitLeftAlone
	case !a.started || errors.As(err, new(usageError)) || errors.Is(err, floorplan.ErrOptions):
		complain(fmt.Sprintf("%s (see `%s --help`)", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath()))
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		complain("interrupted: " + err.Error())
	default:
		complain(err.Error())
	}
	return exitFailure
}

func complain(message string) { fmt.Fprintln(os.Stderr, "floorplan:", report.Safe(message)) }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "floorplan",
		Short: "Lay out a table so that its queries read the least",
		Long: `floorplan reads a query log and a table, finds the layout under which those queries read the
least, says whether it pays for its upkeep, applies it, proves the saving, and keeps it.

Exit codes: 0 success, 1 failure, 2 wrong usage, 3 nothing written to --to because the table is
best left alone.`,
		Example: `  floorplan demo
  floorplan advise lake/events --queries queries.sql
  floorplan optimize lake/events --queries queries.sql --to lake/events_v2`,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	cobra.EnableCommandSorting = false
	root.AddCommand(
		a.demoCommand(),
		a.workloadCommand(),
		a.inspectCommand(),
		a.adviseCommand(),
		a.applyCommand(),
		a.measureCommand(),
		a.optimizeCommand(),
		a.maintainCommand(),
		a.undoCommand(),
		a.estimateCommand(),
		a.bigQueryCommand(),
	)
	return root
}

// run makes a command's body, whose context shows progress and warnings on standard error.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		return body(floorplan.WithObserver(cmd.Context(), newStatus(os.Stderr)), args)
	}
}

// oneTable checks the arguments of a command that takes a TABLE.
func oneTable(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("expected one table and got %d: put a glob in quotes", len(args))
	}
	return someTables(cmd, args)
}

// someTables checks the arguments of a command that takes TABLE...
func someTables(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a table: a Parquet file, folder or glob, a Delta folder, or an Iceberg namespace.table")
	}
	return nil
}
