package gitconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
)

func TestMayHoldCredentials(t *testing.T) {
	for content, holds := range map[string]bool{
		"[remote \"origin\"]\n\turl = https://token@example.com/a.git\n":                true,
		"[url \"https://me:pw@example.com/\"]\n\tinsteadOf = x:\n":                      true,
		"\ufeff[HTTP \"https://example.com/\"]\r\n\textraHeader = Authorization: x\r\n": true,
		"[github] token = x\n": true,
		"[remote \"origin\"]\n\turl = git@example.com:a.git\n[user]\n\temail = me@example.com\n[": false,
		"[branch \"fix-token\"]\n\tmerge = refs/heads/fix-token\n":                                false,
	} {
		assert.Equal(t, holds, gitconfig.MayHoldCredentials(content), content)
	}
}
