package e2b

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (a *api) list(c call) error {
	query := c.URL.Query()
	if c.URL.Path == "/sandboxes" { // the older route has neither pages nor paused sandboxes
		query.Set("state", string(provider.Running))
		query.Set("limit", fmt.Sprint(math.MaxInt32))
	}
	records, err := a.pool.List(c.Context())
	if err != nil {
		return err
	}
	records, next, err := page(records, query)
	if err != nil {
		return err
	}
	if next != "" {
		c.w.Header().Set(e2bwire.HeaderNextToken, next)
	}
	described := make([]e2bwire.Sandbox, len(records))
	for i, record := range records {
		described[i] = a.describe(c, record)
	}
	exchange.Reply(c.w, http.StatusOK, described)
	return nil
}

// position orders sandboxes by age. As a page's token, it stays right while sandboxes come and go.
func position(record provider.Record) string {
	return fmt.Sprintf("%020d-%s", record.Started.UnixNano(), record.ID)
}

func page(records []provider.Record, query url.Values) (_ []provider.Record, next string, err error) {
	wanted, filterErr := filter(query)
	limit, err := exchange.Number("limit", query.Get("limit"), 100, 1, math.MaxInt32)
	if err = cmp.Or(filterErr, err); err != nil {
		return nil, "", err
	}
	direction, last := -1, query.Get("nextToken")
	if query.Get("order") == "asc" {
		direction = 1
	}
	records = slices.DeleteFunc(records, func(record provider.Record) bool {
		return !wanted(record) || last != "" && direction*strings.Compare(position(record), last) <= 0
	})
	slices.SortFunc(records, func(a, b provider.Record) int { return direction * strings.Compare(position(a), position(b)) })
	if len(records) > limit {
		return records[:limit], position(records[limit-1]), nil
	}
	return records, "", nil
}

func filter(query url.Values) (func(provider.Record) bool, error) {
	states := strings.Split(cmp.Or(strings.Join(query["state"], ","), "running,paused"), ",")
	var after time.Time
	if text := query.Get("startedAfter"); text != "" && after.UnmarshalText([]byte(text)) != nil {
		return nil, provider.Invalid(fmt.Sprintf("startedAfter cannot be %q", text), "give a time as in RFC 3339")
	}
	metadata, err := metadataOf(query.Get("metadata"))
	if err != nil {
		return nil, provider.Invalid("the metadata filter is no query string: "+err.Error(), "percent-encode its keys and values")
	}
	return func(record provider.Record) bool {
		for key, value := range metadata {
			if has, found := record.Metadata[key]; !found || has != value {
				return false
			}
		}
		return slices.Contains(states, string(record.Status)) && !record.Started.Before(after) && cmp.Or(query.Get("template"), record.Template) == record.Template
	}, nil
}

// metadataOf reads a query string whose keys and values are percent-encoded once more.
func metadataOf(text string) (map[string]string, error) {
	pairs, err := url.ParseQuery(text)
	metadata := map[string]string{}
	for encoded := range pairs {
		key, keyErr := url.PathUnescape(encoded)
		value, valueErr := url.PathUnescape(pairs.Get(encoded))
		metadata[key], err = value, cmp.Or(err, keyErr, valueErr)
	}
	return metadata, err
}
