package column

import "runtime"

// Gatherer takes rows from assemblies, reusing its buffers. It serves one goroutine at a time.
type Gatherer struct {
	words      []uint64
	data       []byte
	codes      []uint32
	slots      []uint32
	defs, reps []uint8
}

// maxCopiedBytes is the most that Gather brings together. Longer values are read as fast where they lie.
const maxCopiedBytes = 8 << 20

// Gather gives some of an assembly's rows, which must not be none, valid until the next call.
// A dictionary is shared with the assembly, and must not be changed.
func (g *Gatherer) Gather(a *Assembly, rows []uint32) Column {
	c, slots := Column{Type: a.Type, Words: a.Words, Data: a.Data}, rows
	if a.Type.MaxRep > 0 {
		slots = g.slotsOf(a, rows)
		c.Reps = g.reps
	}
	if len(a.Defs) > 0 {
		g.defs = resize(g.defs, len(slots))
		lookUp(g.defs, a.Defs, slots)
		c.Defs = g.defs
	}
	if a.hasDictionary() {
		switch g.codes = resize(g.codes, len(slots)); {
		case len(a.codes8) > 0:
			lookUpCodes(g.codes, a.codes8, slots)
		case len(a.codes16) > 0:
			lookUpCodes(g.codes, a.codes16, slots)
		default:
			lookUp(g.codes, a.Codes, slots)
		}
		c.Codes = g.codes
		return c
	}
	g.words = resize(g.words, len(slots))
	lookUp(g.words, a.Words, slots)
	c.Words = g.words
	if a.Type.Spans() {
		if size := totalLength(c.Words); size <= maxCopiedBytes {
			c.Data = g.bringTogether(c.Words, a.Data, size)
		}
	}
	return c
}

// slotsOf also finds the slots' repetition levels.
func (g *Gatherer) slotsOf(a *Assembly, rows []uint32) []uint32 {
	// The random reads come first, in a loop without branches, where they overlap.
	g.words = resize(g.words, len(rows))
	for i, row := range rows {
		g.words[i] = uint64(a.rowStarts[row])<<32 | uint64(a.rowStarts[row+1])
	}
	slots, reps := g.slots[:0], g.reps[:0]
	for _, bounds := range g.words {
		slots, reps = append(slots, uint32(bounds>>32)), append(reps, 0)
		for slot := uint32(bounds>>32) + 1; slot < uint32(bounds); slot++ {
			slots, reps = append(slots, slot), append(reps, 1)
		}
	}
	if a.Type.MaxRep > 1 {
		lookUp(reps, a.Reps, slots)
	}
	g.slots, g.reps = slots, reps
	return slots
}

func totalLength(spans []uint64) (size int) {
	for _, w := range spans {
		size += spanLength(w)
	}
	return size
}

// bringTogether copies values end to end, and points their spans at the copy.
func (g *Gatherer) bringTogether(spans []uint64, from []byte, size int) []byte {
	const (
		batch = 128
		// A copy of fixed length needs no call, and no branch on the length. The next overwrites its excess.
		short = 48
	)
	g.data = resize(g.data, size+short)
	to, at := g.data, 0
	for ; len(spans) > 0; spans = spans[min(batch, len(spans)):] {
		some := spans[:min(batch, len(spans))]
		touch(some, from)
		for i, w := range some {
			offset, length := int(w>>lengthBits), spanLength(w)
			if length <= short && offset+short <= len(from) {
				*(*[short]byte)(to[at:]) = [short]byte(from[offset:])
			} else {
				copy(to[at:], from[offset:offset+length])
			}
			some[i] = span(at, length)
			at += length
		}
	}
	return to[:size]
}

// touch stands in for a prefetch instruction: these reads miss the cache together, not in turn.
func touch(spans []uint64, data []byte) {
	var sum byte
	last := uint64(len(data) - 1)
	for _, w := range spans {
		sum += data[min(w>>lengthBits, last)] + data[min(w>>lengthBits+47, last)]
	}
	runtime.KeepAlive(sum)
}
