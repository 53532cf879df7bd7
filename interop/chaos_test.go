package interop

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var chaosSeeds = flag.Int("seeds", 8, "how many runs TestChaos makes for each format")

// TestChaos rewrites and undoes while an outside library appends and deletes, and kills floorplan
// at random. After every round, that library must read exactly the rows that its own commits imply.
func TestChaos(t *testing.T) {
	t.Run("Iceberg", func(t *testing.T) {
		t.Parallel()
		lake := icebergOnDisk(t)
		runChaos(t, lake.session, func(name string) (string, []string) {
			return name, []string{"db." + name, "--catalog", lake.catalog}
		})
	})
	t.Run("Delta", func(t *testing.T) {
		t.Parallel()
		lake := t.TempDir()
		runChaos(t, startSession(t, "FLOORPLAN_DELTALAKE_PYTHON", "numbered.py", "delta_chaos.py"), func(name string) (string, []string) {
			return filepath.Join(lake, name), []string{filepath.Join(lake, name)}
		})
	})
}

// chaos is one seeded run on a table of its own.
type chaos struct {
	*testing.T
	outside session
	random  *rand.Rand
	// table is the arguments that name it to floorplan.
	table []string
	// live is the ids that the table must hold, in order, and next the first that it never held.
	live []int
	next int
	// usual is how long an undisturbed rewrite took, which delays are fractions of.
	usual time.Duration
	tally map[string]int
}

// runChaos takes a function that says what the outside writer and floorplan each call a new table.
func runChaos(t *testing.T, outside session, address func(name string) (string, []string)) {
	tally := map[string]int{}
	for seed := range *chaosSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			theirs, ours := address(fmt.Sprint("t", seed))
			c := &chaos{T: t, outside: outside, random: rand.New(rand.NewPCG(uint64(seed), 0)), table: ours, tally: tally}
			outside.run(t, "start(%q)", theirs)
			c.append()
			c.rewriteUndisturbed()
			c.append()
			for range 3 {
				c.round()
			}
			c.rewriteUndisturbed()
			c.verify()
		})
	}
	t.Log(tally)
	for _, outcome := range []string{"floorplan committed", "floorplan was killed", "outside append committed", "outside delete committed"} {
		if tally[outcome] == 0 {
			t.Errorf("in no round was it so that %s", outcome)
		}
	}
}

func (c *chaos) apply() []string {
	layouts := []string{"sort(key)", "sort(id)", "zorder(key, id)", "hilbert(id, key)"}
	return append([]string{"apply", "--in-place", "--layout", layouts[c.random.IntN(len(layouts))], "--commit-size", "1"}, c.table...)
}

func (c *chaos) rewriteUndisturbed() {
	start := time.Now()
	floorplan(c, c.apply()...)
	c.usual = time.Since(start)
}

func (c *chaos) delay() time.Duration { return time.Duration(c.random.Float64() * float64(c.usual)) }

func (c *chaos) round() {
	args := c.apply()
	if c.random.IntN(4) == 0 {
		args = append([]string{"undo"}, c.table...)
	}
	var said bytes.Buffer
	cmd := exec.CommandContext(c.Context(), binary, args...)
	cmd.Stderr = &said
	// Some writes read the table before floorplan starts, and commit after it.
	starting, writing, killing, kill := c.delay()/2, c.delay(), c.delay(), c.random.IntN(2) == 0
	ended := make(chan error, 1)
	time.AfterFunc(starting, func() {
		if err := cmd.Start(); err != nil {
			ended <- err
			return
		}
		if kill {
			defer time.AfterFunc(killing, func() { _ = cmd.Process.Kill() }).Stop()
		}
		ended <- cmd.Wait()
	})
	time.Sleep(writing)
	for range 1 + c.random.IntN(2) {
		[]func(){c.append, c.delete}[c.random.IntN(2)]()
	}
	switch err := <-ended; {
	case err == nil:
		c.tally["floorplan committed"]++
	case kill && cmd.ProcessState != nil && !cmd.ProcessState.Exited():
		c.tally["floorplan was killed"]++
	case strings.Contains(said.String(), "the table changed meanwhile"):
		c.tally["floorplan met a conflict"]++
	case strings.Contains(said.String(), "no rewrite by floorplan to undo"):
		c.tally["nothing to undo"]++
	default:
		c.Fatalf("%q: %v\n%s", args, err, &said)
	}
	c.verify()
}

// write reports whether the outside writer committed.
func (c *chaos) write(verb string, first, count int) bool {
	if c.outside.run(c, "print(%s(%d, %d))", verb, first, count) != "True" {
		c.tally["outside "+verb+" refused"]++
		return false
	}
	c.tally["outside "+verb+" committed"]++
	return true
}

func (c *chaos) append() {
	first, count := c.next, 100+c.random.IntN(200)
	if c.next += count; c.write("append", first, count) {
		for id := range count {
			c.live = append(c.live, first+id)
		}
	}
}

func (c *chaos) delete() {
	first, count := c.live[c.random.IntN(len(c.live))], 1+c.random.IntN(4)
	if c.write("delete", first, count) {
		c.live = slices.DeleteFunc(c.live, func(id int) bool { return first <= id && id < first+count })
	}
}

func (c *chaos) verify() {
	var found []int
	if err := json.Unmarshal([]byte(c.outside.run(c, "print(ids())")), &found); err != nil {
		c.Fatal(err)
	}
	if !slices.Equal(found, c.live) {
		c.Fatalf("the table holds %d rows, which are not the %d that were written and not deleted", len(found), len(c.live))
	}
}
