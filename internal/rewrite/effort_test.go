package rewrite

import "testing"

func TestOnlyAPartBeyondMemorySpills(t *testing.T) {
	small, large := Extent{Rows: 1e6, Bytes: 20e6, Columns: 10}, Extent{Rows: 1e8, Bytes: 2e9, Columns: 10}
	fits, spills := Predict([]Extent{small, large}, 64<<30), Predict([]Extent{small, large, large}, 1<<30)
	if fits.SpillBytes != 0 || spills.SpillBytes != 4e9 || fits.Seconds <= 0 || spills.Seconds < 2*fits.Seconds {
		t.Errorf("got %+v and %+v", fits, spills)
	}
}
