package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"floorplan/internal/progress"
	"floorplan/internal/report"
)

// status shows warnings and, on a terminal, a bar for each running step. It holds the screen only
// while a step runs, so that results and prompts never mix with bars.
type status struct {
	out      io.Writer
	terminal bool

	mu      sync.Mutex
	bars    *mpb.Progress
	running int
	warned  map[string]bool
}

func newStatus(out *os.File) *status {
	return &status{out: out, terminal: isTerminal(out), warned: map[string]bool{}}
}

func (s *status) Warn(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.warned[message] {
		return
	}
	s.warned[message] = true
	out := s.out
	if s.running > 0 {
		out = s.bars
	}
	fmt.Fprintln(out, "warning:", report.Safe(message))
}

func (s *status) Start(label string, total int64) progress.Step {
	if !s.terminal {
		return progress.Unwatched{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running++; s.running == 1 {
		s.bars = mpb.New(mpb.WithOutput(s.out), mpb.WithWidth(40))
	}
	name := mpb.PrependDecorators(decor.Name(report.Safe(label), decor.WCSyncSpaceR))
	var bar *mpb.Bar
	if total > 0 {
		bar = s.bars.AddBar(total, name, mpb.AppendDecorators(decor.Percentage()), mpb.BarRemoveOnComplete())
	} else {
		bar = s.bars.New(0, mpb.SpinnerStyle().PositionLeft(), name)
	}
	return step{bar, sync.OnceFunc(func() { s.finish(bar) })}
}

func (s *status) finish(bar *mpb.Bar) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bar.Abort(true)
	if s.running--; s.running == 0 {
		s.bars.Wait()
	}
}

type step struct {
	bar    *mpb.Bar
	finish func()
}

func (s step) Add(units int64) { s.bar.IncrInt64(units) }
func (s step) Done()           { s.finish() }
