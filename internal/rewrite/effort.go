package rewrite

import (
	"cmp"
	"runtime"
	"time"
)

// Extent is the size of one part, as its footers give it.
type Extent struct {
	Rows, Bytes int64
	Columns     int
}

// Effort is what a rewrite is predicted to take in this process.
type Effort struct {
	// Seconds counts the processor's work, spread over Cores, and no wait for a disk or a network.
	Seconds float64 `json:"seconds"`
	Cores   int     `json:"cores"`
	// SpillBytes is the most that lies in spill files at once.
	SpillBytes int64 `json:"spill_bytes"`
}

// Processor time, with zstd and the check. It is within a third of what four tables of 15 to 244 MB took.
const (
	timePerByte  = 30 * time.Nanosecond
	timePerValue = 25 * time.Nanosecond
	timePerRow   = 100 * time.Nanosecond
	// spillSlowdown and spillGrowth were 1.15 and from 1 to 3 on two of them.
	spillSlowdown, spillGrowth = 1.15, 2
	// busyShare is how much of its cores a rewrite keeps at work.
	busyShare = 0.85
)

// Predict prices the rewrite of some parts under a limit, which is as Job.Memory.
func Predict(parts []Extent, memoryBytes int64) Effort {
	r := run{memory: newMemory(cmp.Or(memoryBytes, defaultMemory))}
	effort := Effort{Cores: min(r.memory.workers, runtime.GOMAXPROCS(0))}
	for _, part := range parts {
		seconds := float64(part.Bytes)*timePerByte.Seconds() + float64(part.Rows)*(timePerRow+timePerValue*time.Duration(part.Columns)).Seconds()
		// As part.bytes has it, for three keys and for columns that compress to a third.
		const keys, compression = 3, 3
		if part.Rows*int64(hashBytes+sortBytes+slotBytes*(keys+r.lanes()))+compression*part.Bytes > r.memory.budget {
			seconds, effort.SpillBytes = seconds*spillSlowdown, max(effort.SpillBytes, spillGrowth*part.Bytes)
		}
		effort.Seconds += seconds / (busyShare * float64(effort.Cores))
	}
	return effort
}
