//go:build stress

// Package stress tests the built agentbox under load and faults. `make stress` runs it.
package stress

import (
	"testing"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
