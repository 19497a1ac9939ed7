package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	freshFor     = time.Hour
	maxIndexSize = 1 << 20
)

// Entry is one template in an index.
type Entry struct {
	Name        string        `yaml:"name" json:"name"`
	Description string        `yaml:"description" json:"description"`
	Repository  string        `yaml:"repo" json:"repo"`
	Path        string        `yaml:"path" json:"path,omitempty"`
	Ref         template.Text `yaml:"ref" json:"ref,omitempty"`
	Tags        []string      `yaml:"tags" json:"tags,omitempty"`
	Author      string        `yaml:"author" json:"author,omitempty"`
	Status      string        `yaml:"status" json:"status,omitempty"`
}

// Place is where the entry says the template is, in the form of ParsePlace.
func (e Entry) Place() string {
	return strings.TrimSuffix(strings.TrimSuffix(e.Repository+"//"+e.Path, "//")+"@"+string(e.Ref), "@")
}

// Matches reports whether the entry has every word of the query, and the tag and the status unless they are empty.
func (e Entry) Matches(query, tag, status string) bool {
	text := strings.ToLower(strings.Join(append([]string{e.Name, e.Description, e.Author}, e.Tags...), " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) }) &&
		(tag == "" || slices.ContainsFunc(e.Tags, func(own string) bool { return strings.EqualFold(own, tag) })) &&
		(status == "" || strings.EqualFold(e.Status, status))
}

// Index is a list of templates on a web server.
type Index struct {
	URL, Token string
	// Refresh asks the server even if the copy is fresh.
	Refresh bool
	State   state.Dir
	Notify  func(format string, args ...any)
}

type savedIndex struct {
	Entries []Entry
	ETag    string
	Checked time.Time
}

// Entries returns a fresh copy, or else the server's, or else a stale one.
func (i Index) Entries(ctx context.Context) ([]Entry, error) {
	if err := i.checkURL(); err != nil {
		return nil, err
	}
	file := i.State.Cache("template-indexes", fmt.Sprintf("%x.json", sha256.Sum256([]byte(i.URL))))
	saved, cached := statcache.Load[savedIndex](file, "index")
	if age := time.Since(saved.Checked); cached && !i.Refresh && age >= 0 && age < freshFor {
		return saved.Entries, nil
	}
	latest, err := i.revalidate(ctx, saved, cached)
	switch {
	case err == nil:
		_ = statcache.Store(file, "index", nil, latest) // a cache that cannot be written only costs time
		return latest.Entries, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !cached:
		return nil, provider.WithCode(provider.CodeConnection, err)
	}
	i.Notify("using the index as it was on %s: %s", saved.Checked.Format(time.DateTime), ui.OneLine(provider.Classify(err).Message))
	return saved.Entries, nil
}

func (i Index) checkURL() error {
	if i.URL == "" {
		return provider.Invalid("no index of templates is set", "run `agentbox config set template_index URL`, or give --index-url")
	}
	if address, err := url.Parse(i.URL); err == nil {
		ip, _ := netip.ParseAddr(address.Hostname())
		if address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost") {
			return nil
		}
	}
	return provider.Invalid("the index's address is not an HTTPS one", "correct template_index or --index-url")
}

func (i Index) revalidate(ctx context.Context, saved savedIndex, cached bool) (savedIndex, error) {
	ctx, cancel := context.WithTimeout(ctx, release.LookupTimeout)
	defer cancel()
	client := release.Client{Impatient: cached, Token: i.Token}
	text, etag, changed, err := client.IfChanged(ctx, i.URL, saved.ETag, maxIndexSize)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the index's server does not answer; try again later")
	}
	if saved.Checked = time.Now(); err != nil || !changed {
		return saved, err
	}
	var index struct{ Templates *[]Entry }
	if _, err := yamlfile.DecodeKnown(textfile.Decode(text), &index); err != nil || index.Templates == nil {
		return saved, errors.Join(errors.New("the index is not plain YAML or JSON with a list under `templates`; check its address"), err)
	}
	return savedIndex{Entries: *index.Templates, ETag: etag, Checked: saved.Checked}, nil
}

// Locate takes a text with a slash for a place, and any other for a name in the index.
func (i Index) Locate(ctx context.Context, text string) (Place, error) {
	if strings.Contains(text, "/") {
		return ParsePlace(text)
	}
	entries, err := i.Entries(ctx)
	if err != nil {
		return Place{}, err
	}
	for _, entry := range entries {
		if entry.Name == text {
			return ParsePlace(entry.Place())
		}
	}
	return Place{}, &provider.Error{Code: provider.CodeNoTemplate, Message: fmt.Sprintf("the index has no template %q", text), Suggestion: "`agentbox template search` lists it"}
}
