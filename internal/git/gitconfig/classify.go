package gitconfig

import (
	"path/filepath"
	"slices"
	"strings"
)

// Git and the tools built on it keep gaining settings, so the lists name whole
// sections and parts of names. Only the core section lists what is harmless.
var (
	programSections = strings.Fields(`alias browser credential difftool filter gpg guitool hook imap include includeif
		init instaweb man mergetool protocol sendemail tar trace2 url web`)
	programWords = strings.Fields(`askpass browser cmd command difffilter driver editor exec external helper hook
		pager program receivepack shell textconv tool transferagent uploadpack vcs viewer`)
	plainCore = strings.Fields(`abbrev autocrlf bare bigfilethreshold checkstat commentchar commentstring commitgraph
		compression eol filemode fscache fsync fsyncmethod ignorecase logallrefupdates longpaths multipackindex
		precomposeunicode preloadindex quotepath repositoryformatversion safecrlf sharedrepository sparsecheckout
		sparsecheckoutcone splitindex symlinks trustctime untrackedcache whitespace`)

	secretSections = strings.Fields(`credential http https imap sendemail`)
	secretWords    = strings.Fields(`apikey api-key accesskey access-key cookie credential oauth pass privatekey secret token`)
)

// RunsProgram reports whether a setting can make git run a program, read more
// config or work outside its checkout.
func (e Entry) RunsProgram() bool {
	section, subsection, name := e.Split()
	_, isBoolean := e.boolean()
	switch {
	case e.Key == "init.defaultbranch":
		return false
	case e.Key == "core.fsmonitor" || section == "pager":
		return !isBoolean
	case section == "core":
		return !slices.Contains(plainCore, name)
	case section == "lfs" && (strings.HasPrefix(subsection, "customtransfer") || strings.HasPrefix(subsection, "extension")):
		return true
	case section == "submodule" && name == "update":
		return strings.HasPrefix(e.Value, "!")
	case section == "pull" && (name == "twohead" || name == "octopus"), name == "mergeoptions":
		return true // a merge strategy is a program's name
	case strings.HasSuffix(name, "url") || strings.HasSuffix(name, "remote") || name == "pushdefault":
		beforeHost, _, _ := strings.Cut(e.Value, "[") // an IPv6 address has two colons as well
		return strings.HasPrefix(e.Value, "-") || strings.Contains(beforeHost, "::")
	}
	return slices.Contains(programSections, section) || containsAny(name, programWords) && e.Value != "false" && e.Value != "true"
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isSecret(section, name string) bool {
	return slices.Contains(secretSections, section) || containsAny(name, secretWords) || name == "key" || name == "auth"
}

func (e Entry) turnsOnSigning() bool {
	on, isBoolean := e.boolean()
	return (on || !isBoolean) && (strings.HasSuffix(e.Key, ".gpgsign") || e.Key == "tag.forcesignannotated")
}

// forSandbox returns a host's setting as the sandbox gets it, if at all.
func (e Entry) forSandbox() (Entry, bool) {
	section, subsection, name := e.Split()
	switch {
	case section == "alias":
	case isSecret(section, name), withoutUserInfo(subsection) != subsection:
		return e, false
	case e.turnsOnSigning(), e.Key == "user.signingkey", e.Key == "log.showsignature", e.Key == "merge.verifysignatures":
		return e, false
	case section == "filter", section == "merge" && name == "driver":
		// Without its filter, git would silently commit what should be encrypted.
		// LFS has its own lines, since the host's may name a path.
		if subsection == "lfs" {
			return e, false
		}
	case section == "url":
		return e, strings.HasPrefix(subsection, "https://") // the sandbox has no SSH keys
	case e.Key == "core.hookspath", e.Key == "core.excludesfile", e.Key == "core.attributesfile", e.Key == "commit.template":
		return e, filepath.IsLocal(e.Value) && !strings.HasPrefix(e.Value, "~")
	case e.Key == "core.worktree", name == "mergeoptions":
	case e.Key == "core.fsmonitor", section == "safe", section == "maintenance", e.RunsProgram():
		return e, false
	}
	e.Value = withoutUserInfo(e.Value)
	return e, true
}

// withoutUserInfo removes the name and password from each HTTP address in text. The name is often a token.
func withoutUserInfo(text string) string {
	parts := strings.SplitAfter(text, "://")
	for i := 1; i < len(parts); i++ {
		if scheme := strings.ToLower(parts[i-1]); !strings.HasSuffix(scheme, "http://") && !strings.HasSuffix(scheme, "https://") {
			continue
		}
		authority := parts[i]
		if end := strings.IndexAny(authority, "/ \t\n"); end >= 0 {
			authority = authority[:end]
		}
		parts[i] = parts[i][strings.LastIndexByte(authority, '@')+1:]
	}
	return strings.Join(parts, "")
}
