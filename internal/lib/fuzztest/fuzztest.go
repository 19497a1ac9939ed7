// Package fuzztest makes a fuzz target of a rapid property.
package fuzztest

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Property checks the same hundred cases in each `go test`, and lets the fuzzer steer the draws in `make fuzz`.
func Property(f *testing.F, property func(*rapid.T)) {
	f.Helper()
	const cases, supply = 100, 64 << 10
	for seed := range byte(cases) {
		f.Add(noise(seed, 256), seed)
	}
	check := rapid.MakeFuzz(property)
	// rapid drops a case that draws more than its input holds.
	f.Fuzz(func(t *testing.T, draws []byte, seed byte) { check(t, slices.Concat(draws, noise(^seed, supply))) })
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = io.ReadFull(rand.NewChaCha8([32]byte{seed}), data) // it never fails
	return data
}
