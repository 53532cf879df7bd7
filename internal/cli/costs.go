package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/rent"
)

// addPriceFlags adds --scan-price and --rewrite-price.
func addPriceFlags(cmd *cobra.Command, prices *floorplan.Prices) {
	addNumberFlag(cmd, &prices.ScanPerTB, "scan-price", fmt.Sprintf("`DOLLARS` to scan a TB (default %g)", rent.DefaultPrices.ScanPerTB))
	addNumberFlag(cmd, &prices.RewritePerTB, "rewrite-price", fmt.Sprintf("`DOLLARS` to rewrite a TB (default: %g scans)", rent.DefaultPrices.Ratio()))
}

// addCostFlags adds the prices, and the rates of queries, writes and maintenance.
func addCostFlags(cmd *cobra.Command, costs *floorplan.Costs) {
	addPriceFlags(cmd, &costs.Prices)
	addNumberFlag(cmd, &costs.QueriesPerDay, "queries-per-day", "the table serves `N` queries a day")
	addBytesFlag(cmd, &costs.Writes.AppendedBytes, "appended-per-day", "`SIZE` of the new rows appended in a day")
	addBytesFlag(cmd, &costs.Writes.ScatteredBytes, "changed-per-day", "`SIZE` of a day's scattered changes")
	addBytesFlag(cmd, &costs.Writes.ChangeBytes, "change-size", "`SIZE` of one scattered change")
	addBytesFlag(cmd, &costs.Writes.RewrittenBytes, "rewritten-per-day", "`SIZE` of the files that a day's MERGEs rewrite anyway")
	addNumberFlag(cmd, &costs.RunsPerDay, "runs-per-day", "the order is restored `N` times a day (default 1)")
}

// addNumberFlag adds a flag that takes a number above zero, and leaves zero when absent.
func addNumberFlag(cmd *cobra.Command, number *float64, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*number, err = parseNumber(text)
		return err
	})
}

// thousands matches commas that group digits, so that the decimal comma of 0,001 is refused and not dropped.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)

// parseNumber reads 1000000, 1,000,000, 1_000_000, 1e6 or 0.1%.
func parseNumber(text string) (float64, error) {
	text, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if thousands.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return 0, errors.New("expected a number above zero, such as 1000000, 1e6, 0.001 or 0.1%")
	}
	if percent {
		number /= 100
	}
	return number, nil
}
