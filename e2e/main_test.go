// Package e2e tests the built agentbox on a real engine, as a user types it.
package e2e

import (
	"testing"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
