// Package capped collects the output of a program that may print without end.
package capped

import "errors"

// Head keeps the first Limit bytes, and drops the rest.
type Head struct {
	Limit int
	Data  []byte
	// Cut means that there was more.
	Cut bool
}

func (h *Head) Write(data []byte) (int, error) {
	h.Cut = h.Cut || len(h.Data)+len(data) > h.Limit
	h.Data = append(h.Data, data[:min(len(data), h.Limit-len(h.Data))]...)
	return len(data), nil
}

// Tail keeps the last Limit bytes.
type Tail struct {
	Limit int
	Data  []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.Data = append(t.Data, data...)
	t.Data = t.Data[max(0, len(t.Data)-t.Limit):]
	return len(data), nil
}

// ErrTooMuch is how a Whole fails.
var ErrTooMuch = errors.New("too much output")

// Whole is for output of which a part is no use. It fails past Limit bytes.
type Whole struct {
	Limit int
	Data  []byte
}

func (w *Whole) Write(data []byte) (int, error) {
	if len(w.Data)+len(data) > w.Limit {
		return 0, ErrTooMuch
	}
	w.Data = append(w.Data, data...)
	return len(data), nil
}
