package yamlfile

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	composeyaml "go.yaml.in/yaml/v3"
)

type sample struct {
	Text   string
	Words  []string
	Table  map[string]string `yaml:"env,omitempty"`
	Flag   bool
	Number int
	Free   any
	Inner  *sample
}

func everywhere([]string) bool { return true }

func TestWhatIsMeantAsTextStaysAsWritten(t *testing.T) {
	for _, word := range strings.Fields("0123 1.10 no True 0x1F 1e3 1_000 .inf +1 12345678901234567890123 2024-01-02 22:22") {
		text := fmt.Appendf(nil, "text: &a %s # é\nwords: [é, *a, %[1]s]\nenv:\n  %[1]s: %[1]s\n", word)
		want := sample{Text: word, Words: []string{"é", word, word}, Table: map[string]string{word: word}}
		var got sample
		require.NoError(t, Decode(text, &got))
		assert.Equal(t, want, got)

		prepared, err := Prepare(text, everywhere)
		require.NoError(t, err)
		var other struct{ Words []any }
		require.NoError(t, composeyaml.Unmarshal(prepared, &other))
		assert.Equal(t, []any{"é", word, word}, other.Words)
	}
}

func TestAnchorsMergesAndOtherKindsWork(t *testing.T) {
	var got sample
	ignored, err := DecodeKnown([]byte("---\nx-base: &b {text: a, flag: yes, new: 1}\ninner:\n  text: b\n  <<: *b\nnumber: 0123\nfree: [1, true]\n---\n"), &got)
	require.NoError(t, err)
	assert.Equal(t, sample{Number: 123, Free: []any{uint64(1), true}, Inner: &sample{Text: "b", Flag: true}}, got)
	assert.Equal(t, []string{"inner.new"}, ignored)
}

func TestPrepareQuotesOnlyWhereTextIsWanted(t *testing.T) {
	prepared, err := Prepare([]byte("x-a: &a {v: 1.10}\nn: &n 010\nenv: {<<: *a, n: *n, b: 2.0}\n"), func(keys []string) bool { return keys[0] == "env" })
	require.NoError(t, err)
	assert.Equal(t, "x-a: &a {v: \"1.10\"}\nn: &n 010\nenv: {<<: *a, n: *n, b: \"2.0\"}\n", string(prepared))
}

func TestAnErrorGivesTheLineAndNoValue(t *testing.T) {
	for line, want := range map[string]string{
		"text: *SECRET": "starts with *", "text: &SECRET": "anchor", "text: !SECRET": "text starts with ! or &",
		"text: |SECRET": "", "text: 'SECRET": "", "text: [SECRET]": "text must be text", "text:SECRET": "", "text:\u00a0SECRET": "no-break space",
		"number: SECRET": "number must be a whole number", "number: 1.5": "whole number", "flag: SECRET": "true or false", "free: !!bool SECRET": "",
		"inner: {text SECRET}": `unknown key "inner.text..."`, "env: SECRET": "env must hold", "words: SECRET": `the key "words" is there twice`,
		"--- SECRET": "second document", "text: SECRET\ufffd": "save the file as UTF-8",
	} {
		err := Decode([]byte("words: []\n"+line+"\n"), &sample{})
		require.ErrorContains(t, err, "line 2: ", line)
		assert.ErrorContains(t, err, want, line)
		assert.NotContains(t, err.Error(), "SECRET", line)
	}
}

func repeated(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestWhatWouldTakeLongIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"aliases":       {"a0: &a0 x\n" + repeated(40, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n"), "aliases written out"},
		"merges":        {"a0: &a0 {k: v}\n" + repeated(40, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n"), "aliases written out"},
		"a long text":   {"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 100) + "]", "aliases written out"},
		"a chain":       {"a0: &a0 x\n" + repeated(100, "a%d: &a%[1]d [*a%d]\n"), "nested too deeply"},
		"a circle":      {"a: &a [*a]", "no anchor"},
		"brackets":      {strings.Repeat("[", 10_000), "nested too deeply"},
		"dashes":        {strings.Repeat("- ", 10_000), "nested too deeply"},
		"tags":          {strings.Repeat("!a ", 10_000), "nested too deeply"},
		"keys":          {repeated(6_000, "k%d: %d\n"), "limit of 5000 entries"},
		"a long list":   {"[" + strings.Repeat("a,", 6_000) + "]", "limit of 5000 entries"},
		"a long key":    {strings.Repeat("k", 1000) + ": v", "a key is longer"},
		"values":        {"[" + strings.Repeat("a,", 30_000) + "]", "too many values"},
		"a larger file": {strings.Repeat("#", 2<<20), "limit of 1 MiB"},
	} {
		assert.ErrorContains(t, Decode([]byte(c.text), new(any)), c.want, name)
		_, err := Prepare([]byte(c.text), everywhere)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func addSamples(f *testing.F) {
	f.Add("text: &a 1.10\nwords: [*a, 'b', 010]\nenv:\n  A: |\n    1\n  B: !!str 2 # c\ninner: &i {flag: no, number: 3}\nfree:\n  <<: *i\n")
	f.Add("%YAML 1.2\n---\n? text\n: >-\n  a\nwords:\n- 1\n-\n  2\n...\n")
}

func FuzzDecodeFailsOnlyWithALine(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, text string) {
		_, lenient := DecodeKnown([]byte(text), &sample{})
		for _, err := range []error{lenient, Decode([]byte(text), new(any))} {
			if err != nil {
				assert.ErrorAs(t, err, new(*Error))
			}
		}
	})
}

// scalarsOf lists every value as Compose's parser reads it, before it is given a type.
func scalarsOf(node *composeyaml.Node) []string {
	values := []string{fmt.Sprint(node.Line, node.Kind, node.Value)}
	for _, child := range node.Content {
		values = append(values, scalarsOf(child)...)
	}
	return values
}

func FuzzPrepareChangesNoValueForCompose(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, text string) {
		var before, after composeyaml.Node
		if !utf8.ValidString(text) || strings.Contains(text, "\r") || composeyaml.Unmarshal([]byte(text), &before) != nil {
			return
		}
		if prepared, err := Prepare([]byte(text), everywhere); err == nil {
			require.NoError(t, composeyaml.Unmarshal(prepared, &after))
			assert.Equal(t, scalarsOf(&before), scalarsOf(&after))
		}
	})
}
