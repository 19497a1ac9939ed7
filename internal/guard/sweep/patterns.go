package sweep

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// toolPatterns name the files, in any folder, from which editors, shells and hook managers take commands.
var toolPatterns = []string{
	".envrc",
	"mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml",
	"mise/{config.toml,config.*.toml,conf.d/*.toml}", ".mise/{config.toml,config.*.toml,conf.d/*.toml}",
	".config/{mise.toml,mise.*.toml}", ".config/mise/{config.toml,config.*.toml,conf.d/*.toml}",
	".vscode/{tasks,settings,launch,mcp}.json", "*.code-workspace",
	".devcontainer.json", ".devcontainer/{devcontainer.json,*/devcontainer.json}",
	".idea/{watchertasks,startup}.xml", ".idea/{runconfigurations,tools}/**",
	".zed/{tasks,settings,debug}.json",
	".helix/{config,languages}.toml",
	".{nvim.lua,nvimrc,exrc,lazy.lua}",
	".dir-locals.el",
	".pre-commit-config.yaml",
	"lefthook{,-local}.{yml,yaml,toml,json}", ".lefthook{,-local}.{yml,yaml,toml,json}",
}

// hookPatterns match git's hooks, for a hooks folder that holds other files too.
var hookPatterns = []string{"{pre,post}-*", "*-msg", "{update,proc-receive,reference-transaction,push-to-checkout}"}

// matcher matches paths in lower case, since the host's file system may ignore case.
type matcher []pattern

type pattern struct {
	whole string
	names []string
	// prefix and suffix are literal parts of the first name, which rule out most files cheaply.
	prefix, suffix string
}

func newMatcher(patterns []string) (m matcher) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		p := pattern{whole: strings.ToLower(text)}
		depth, start := 0, 0
		for i, c := range p.whole + "/" {
			if depth += strings.Count(string(c), "{") - strings.Count(string(c), "}"); c == '/' && depth == 0 {
				p.names, start = append(p.names, p.whole[start:i]), i+1
			}
		}
		if len(p.names) == 0 {
			continue
		}
		p.prefix = p.names[0]
		if i := strings.IndexAny(p.prefix, `*?[{\`); i >= 0 {
			p.prefix, p.suffix = p.prefix[:i], p.prefix[strings.LastIndexAny(p.prefix, `*?]}\`)+1:]
		}
		m = append(m, p)
	}
	return m
}

// fold also maps the letters that only some file systems take for ASCII ones, such as the long s.
func fold(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r > 0x7f }) {
		name = strings.ToUpper(name)
	}
	return strings.ToLower(name)
}

// starts reports whether a match can begin with this name, which is folded and not empty.
func (m matcher) starts(name string) bool {
	for i := range m {
		p := &m[i]
		if p.prefix != "" && p.prefix[0] != name[0] {
			continue
		}
		if strings.HasPrefix(name, p.prefix) && strings.HasSuffix(name, p.suffix) && doublestar.MatchUnvalidated(p.names[0], name) {
			return true
		}
	}
	return false
}

func (m matcher) matches(path string) bool {
	path = fold(path)
	return slices.ContainsFunc(m, func(p pattern) bool {
		return strings.HasPrefix(path, p.prefix) && doublestar.MatchUnvalidated(p.whole, path)
	})
}

// leadsOn reports whether a folder at this path can hold a match.
func (m matcher) leadsOn(path string) bool {
	names := strings.Split(fold(path), "/")
	return slices.ContainsFunc(m, func(p pattern) bool {
		for i, name := range names {
			if p.names[i] == "**" || strings.Contains(p.names[i], "/") {
				return true
			}
			if i == len(p.names)-1 || !doublestar.MatchUnvalidated(p.names[i], name) {
				return false
			}
		}
		return true
	})
}
