package origin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Remote checks a git source before git sees any of it. Its errors do not repeat an address that may hold a password.
func (s Source) Remote(allowInsecure bool) (hostgit.Remote, error) {
	protocol, err := protocolOf(s.URL)
	switch {
	case err != nil:
	case protocol != "https" && protocol != "ssh" && !allowInsecure:
		err = untrusted(protocol+":// does not prove where the files come from", "use https:// or ssh://, or add --allow-insecure-transport")
	case strings.IndexAny(s.Ref, "-+") == 0 || strings.ContainsAny(s.Ref, ` ~^:?*[\`) || strings.ContainsFunc(s.Ref, unicode.IsControl):
		err = &provider.Error{Code: provider.CodeInstall, Message: fmt.Sprintf("%q is not a ref", s.Ref), Suggestion: "give a branch, a tag or a whole commit id"}
	default:
		err = checkSubdir(s.Subdir)
	}
	return hostgit.Remote{URL: s.URL, Protocol: protocol}, err
}

func protocolOf(address string) (string, error) {
	hasPassword := untrusted("the address holds credentials or a query, which would be stored and shown", "leave them out, and use ssh:// for a private repository")
	unknown := untrusted("that kind of git address is refused", "use https://, ssh:// or user@host:path")
	before, rest, _ := strings.Cut(address, ":")
	if strings.HasPrefix(address, "-") || strings.HasPrefix(rest, ":") || strings.ContainsFunc(address, unicode.IsControl) {
		return "", unknown
	}
	if !strings.HasPrefix(rest, "//") {
		if _, host, found := strings.Cut(before, "@"); !found {
			return "", hasPassword
		} else if strings.HasPrefix(host, "-") || strings.HasPrefix(rest, "-") {
			return "", unknown
		}
		return "ssh", nil
	}
	parsed, err := url.Parse(address)
	if err != nil || strings.HasPrefix(parsed.Host, "-") {
		return "", unknown
	}
	if _, secret := parsed.User.Password(); secret || parsed.User != nil && before != "ssh" || strings.ContainsAny(address, "?#") {
		return "", hasPassword
	}
	switch before {
	case "https", "ssh", "http", "git", "file":
		return before, nil
	}
	return "", unknown
}

func untrusted(message, next string) error {
	return &provider.Error{Code: provider.CodeTrust, Message: message, Suggestion: next}
}

// Fetch reads a git source through the empty folder scratch, and records its commit.
func (s *Source) Fetch(ctx context.Context, remote hostgit.Remote, scratch string) (tree.Tree, error) {
	commit, err := remote.Fetch(ctx, scratch, s.Ref)
	if err != nil {
		return nil, s.cannotFetch(err)
	}
	if s.Commit = string(commit); s.IsPinned() && !strings.EqualFold(s.Ref, s.Commit) {
		return nil, &provider.Error{Code: provider.CodeIntegrity, Message: s.String() + " gave the commit " + s.Commit, Suggestion: "pin the id of a commit, not of a tag"}
	}
	files, err := tree.FromCommit(ctx, scratch, commit, s.Subdir)
	return files, s.cannotRead(errors.Join(ctx.Err(), err))
}

// Read reads a source that is a folder.
func (s Source) Read() (tree.Tree, error) {
	files, err := tree.FromSource(s.Path)
	return files, s.cannotRead(err)
}

func (s Source) cannotFetch(err error) error {
	next := "check the address, which must not redirect, and the ref: a branch, a tag or all 40 digits of a commit. A private repository needs ssh:// and a key that asks for no passphrase"
	if errors.Is(err, hostgit.ErrNoGit) {
		next = "install git, or install the plugin from a folder"
	}
	return &provider.Error{Code: provider.CodeInstall, Message: fmt.Sprintf("cannot fetch %s: %.1000v", s, err.Error()), Suggestion: next, Cause: err}
}

func (s Source) cannotRead(err error) error {
	if err == nil {
		return nil
	}
	next := "change that in the source, or choose another folder with --subdir"
	if s.Type == Local {
		next = "change that in the folder, or use --link for a plugin that you are writing"
	}
	return &provider.Error{Code: provider.CodeInstall, Message: fmt.Sprintf("cannot install %s: %v", s, err), Suggestion: next, Cause: err}
}
