package provider

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func TestEveryErrorGetsACodeAndAStatus(t *testing.T) {
	for _, c := range []struct {
		err    error
		code   Code
		status int
	}{
		{errors.New("odd"), CodeUnknown, 1},
		{&wire.RemoteError{Message: "gone", Cause: "not-found"}, CodeNoFile, 4},
		{&wire.RemoteError{Message: "full", Cause: "no-space"}, CodeFile, 1},
		{fmt.Errorf("waiting: %w", context.DeadlineExceeded), CodeTimeout, 5},
		{WithCode(CodeCreate, NoSandbox("x")), CodeNoSandbox, 4},
		{WithCode(CodeCreate, errors.New("no room")), CodeCreate, 1},
		{CheckTimeout(0), CodeConfig, 2},
	} {
		coded := Classify(c.err)
		assert.Equal(t, []any{c.code, c.status}, []any{coded.Code, coded.Code.ExitStatus()}, c.err)
		assert.NotContains(t, coded.Suggestion, "--", "a flag means nothing to a client of MCP or HTTP")
	}
	assert.Equal(t, "start it", Classify(errors.New("it is down; start it")).Suggestion)
}
