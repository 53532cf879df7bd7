package table

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"

	"floorplan/internal/storage"
)

// A staged file is called part-GROUP-SEQUENCE-RUN.parquet. A run's id is its stamp, then random letters.
const stampLength, runIDLength = 6, 16

var (
	runID      = regexp.MustCompile(`^[a-z2-7]{16}$`)
	stagedName = regexp.MustCompile(`^part-(\d+)-\d+-([a-z2-7]{16})[._]`)
)

// Stamp is shared by the files of runs that were asked for the same. The empty Stamp marks none.
type Stamp string

// StampOf makes the stamp for a description of what is asked.
func StampOf(asked []byte) Stamp {
	sum := sha256.Sum256(asked)
	return Stamp(strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:stampLength]))
}

// asItWasEnding ends the name of a file that is not in its run's layout.
const asItWasEnding = ".copied.parquet"

// Marks reports whether a run with this stamp laid a file out.
func (s Stamp) Marks(location string) bool {
	return s != "" && strings.HasPrefix(RunOf(location), string(s)) && !strings.HasSuffix(location, asItWasEnding)
}

// NewRunID makes an id that no other run has.
func NewRunID() string { return strings.ToLower(rand.Text()[:runIDLength]) }

func (s Stamp) newRunID() string { return (string(s) + NewRunID())[:runIDLength] }

// IsRunID reports whether NewRunID may have made a text.
func IsRunID(text string) bool { return runID.MatchString(text) }

func parseName(location string) (group, run string) {
	_, name := storage.Split(location)
	if match := stagedName.FindStringSubmatch(name); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// RunOf gives the id of the run that wrote a file, and "" for another writer's file.
func RunOf(location string) string {
	_, run := parseName(location)
	return run
}

// WrittenTogether reports whether two files came from one group of one run, and so share one order.
func WrittenTogether(a, b string) bool {
	groupA, runA := parseName(a)
	groupB, runB := parseName(b)
	return runA != "" && runA == runB && groupA == groupB
}

// name ends a bucket's file as Spark does, since Spark reads the bucket's number from there.
func (p Place) name(run string, bucketed bool) string {
	stem := fmt.Sprintf("part-%05d-%06d-%s", p.Group, p.Sequence, run)
	switch {
	case p.Name != "":
		return p.Name
	case p.AsItWas:
		return stem + asItWasEnding
	case bucketed:
		return fmt.Sprintf("%s_%05d.c000.parquet", stem, p.Bucket)
	}
	return stem + ".parquet"
}
