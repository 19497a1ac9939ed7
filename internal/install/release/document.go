package release

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
)

// Save downloads an address to a file, up to limit bytes.
func (c Client) Save(ctx context.Context, address, path string, limit int64) error {
	return c.get(ctx, address, func(response *http.Response) error {
		file, err := os.Create(path)
		if err != nil {
			return finalError{err}
		}
		return errors.Join(copyBody(file, response, limit), file.Close())
	})
}

// IfChanged returns a document of up to limit bytes and its ETag, unless it still has the known one.
func (c Client) IfChanged(ctx context.Context, address, known string, limit int64) (document []byte, etag string, changed bool, err error) {
	c.knownETag = known
	var body bytes.Buffer
	err = c.get(ctx, address, func(response *http.Response) error {
		body.Reset()
		etag, changed = response.Header.Get("ETag"), response.StatusCode != http.StatusNotModified
		return copyBody(&body, response, limit)
	})
	return body.Bytes(), etag, changed, err
}
