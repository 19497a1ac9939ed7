package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/version"
)

// remembered returns the last merge of an approved definition if its inputs are
// the same. Compose validates every file against its schema each time, which
// takes longer than the rest of a sandbox's planning together.
func (d *Definition) remembered(env types.Mapping, merge func() (model, error)) (model, error) {
	if d.open {
		return merge()
	}
	file, key := d.state.Project(d.project.ID).MergedConfig(), d.mergeKey(env)
	text, current := statcache.Load[json.RawMessage](file, key)
	if !current {
		merged, err := merge()
		if err == nil {
			text, err = json.Marshal(merged)
		}
		if err != nil {
			return nil, err
		}
		_ = statcache.Store(file, key, nil, text) // a cache that cannot be written only costs time
	}
	var merged model
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&merged)
	yamlNumbers(merged)
	return merged, err
}

// mergeKey covers the files, and every variable whose name is a word in them or in such a variable.
func (d *Definition) mergeKey(env types.Mapping) string {
	hash := sha256.New()
	fmt.Fprintln(hash, version.Release(), d.Config.Digest(), d.project.Root)
	texts := []string{"HOME"} // for ~
	for _, name := range d.Config.Names() {
		texts = append(texts, string(d.Config.Text(name)))
	}
	for _, path := range slices.Sorted(maps.Keys(d.referred)) {
		fmt.Fprintf(hash, "%q %t %s\n", path, d.referred[path] == nil, digest(d.referred[path]))
		texts = append(texts, string(composeFile(path, d.referred[path]).Content))
	}
	unseen := maps.Clone(env)
	for i := 0; i < len(texts); i++ {
		for name, value := range env {
			if _, wanted := unseen[name]; wanted && hasWord(texts[i], name) {
				delete(unseen, name)
				texts = append(texts, value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if _, unused := unseen[name]; !unused {
			fmt.Fprintf(hash, "%q=%q\n", name, env[name])
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func hasWord(text, word string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	for from := 0; from < len(text); {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		if at += from; !inName(at-1) && !inName(at+len(word)) {
			return true
		}
		from = at + 1
	}
	return false
}

// yamlNumbers gives numbers the types that Compose gets from YAML.
func yamlNumbers(value any) any {
	switch value := value.(type) {
	case model:
		for key, item := range value {
			value[key] = yamlNumbers(item)
		}
	case []any:
		for i, item := range value {
			value[i] = yamlNumbers(item)
		}
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return int(whole)
		}
		fraction, _ := value.Float64()
		return fraction
	}
	return value
}
