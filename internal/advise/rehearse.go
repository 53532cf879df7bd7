package advise

import "context"

// rehearse predicts what the layout stores.
func (a *Advice) rehearse(context.Context, Options) error {
	a.TableBytesAfter = float64(a.Today.Bytes)
	return nil
}
