package manual

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBlocksGiveStatementsAndWhatTheyShow(t *testing.T) {
	page, err := parse("", "# A\n```sh\n# no heading\nid=$(a) # why\nb '\nc'\n```\n## B\n```yaml\nd: e\n```\n```console\n$ f\ng\n$ h\n```\n")
	require.NoError(t, err)
	assert.Equal(t, []Block{
		{"A", []Command{{Text: "id=$(a)"}, {Text: "b '\nc'"}}},
		{"B", []Command{{"f", []string{"g"}}, {"h", []string{}}}},
	}, page.Blocks)
}

func TestNoBlockHidesItsCommands(t *testing.T) {
	for _, text := range []string{"```\nls\n```", "```bash\nls\n```", "```text\n$ ls\n```", "```sh\nls '\n```"} {
		_, err := parse("", text)
		assert.Error(t, err, text)
	}
}

func TestMentionsAreCompletedAndExpanded(t *testing.T) {
	page := Page{Prose: "Use `run --new`, not `git run`.\n\n| After `agentbox net` | Effect |\n|---|---|\n| `allow\\|deny HOST... [--global]` | See `-f` |\n"}
	assert.Equal(t, []string{"agentbox run --new", "agentbox net allow HOST --global", "agentbox net deny HOST --global"},
		page.Mentions(func(name string) bool { return name == "run" }))
}

func TestCallsAreFoundInsideOtherCommands(t *testing.T) {
	calls, err := Calls(`curl $(agentbox url $id 'a b') | agentbox ps`)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"url", Placeholder, "a b"}, {"ps"}}, calls)
}

func TestShownOutputMayDifferOnlyInValues(t *testing.T) {
	shown := Shows([]string{"back at 7 in ~/shop", "  done"})
	assert.Regexp(t, shown, "back  at 12 in /tmp/x\r\nmore\r\ndone")
	assert.NotRegexp(t, shown, "back to 7 in ~/shop\ndone")
}
