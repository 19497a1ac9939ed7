package egress

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// Shorter values are likely dummies, such as "test" or "lmstudio", that a response may hold by chance.
	minConcealed          = 8
	minConcealedInSuccess = 20
	// maxMeasuredBody is the largest body that keeps a Content-Length when it is searched.
	maxMeasuredBody = 64 << 10
	maxErrorText    = 300
)

func (s swaps) atLeast(length int) swaps {
	return slices.DeleteFunc(slices.Clone(s), func(made swap) bool { return len(made.revealed) < length })
}

func (s swaps) concealText(text string) string {
	for _, made := range s {
		text = strings.ReplaceAll(text, made.revealed, made.original)
	}
	return text
}

// concealError covers the transport's errors, which quote a malformed response.
func (s swaps) concealError(err error) error {
	text := s.atLeast(minConcealed).concealText(err.Error())
	return errors.New(text[:min(len(text), maxErrorText)])
}

// conceal takes the values out of a response that repeats them.
func (s swaps) conceal(response *http.Response) error {
	s = s.atLeast(minConcealed)
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = s.concealText(value)
		}
	}
	if response.StatusCode < http.StatusBadRequest {
		s = s.atLeast(minConcealedInSuccess)
	}
	if len(s) == 0 || !hasText(response) {
		return nil
	}
	var body io.Reader = response.Body
	measured := response.ContentLength > 0 && response.ContentLength <= maxMeasuredBody
	if response.Header.Get("Content-Encoding") == "gzip" {
		response.Header.Del("Content-Encoding")
		body, measured = gunzip(body), false
	}
	for _, made := range s {
		body = &replacingReader{source: body, from: []byte(made.revealed), to: []byte(made.original)}
	}
	response.ContentLength = -1
	response.Header.Del("Content-Length")
	if measured {
		text, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		body, response.ContentLength = bytes.NewReader(text), int64(len(text))
		response.Header.Set("Content-Length", strconv.Itoa(len(text)))
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	return nil
}

func hasText(response *http.Response) bool {
	status := response.StatusCode
	if response.Request.Method == http.MethodHead || response.ContentLength == 0 ||
		status == http.StatusSwitchingProtocols || status == http.StatusNoContent || status == http.StatusNotModified {
		return false
	}
	kind, _, _ := strings.Cut(strings.ToLower(response.Header.Get("Content-Type")), ";")
	// Connect and gRPC frames state their lengths, even around JSON.
	if strings.HasPrefix(kind, "application/connect") || strings.HasPrefix(kind, "application/grpc") {
		return false
	}
	return status >= http.StatusBadRequest || kind == "" || strings.HasPrefix(kind, "text/") ||
		strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml")
}

// gunzip reads nothing until it is read, so that a stream's headers are not held back.
func gunzip(packed io.Reader) io.Reader {
	open := sync.OnceValues(func() (*gzip.Reader, error) { return gzip.NewReader(packed) })
	return readerFunc(func(p []byte) (int, error) {
		unpacked, err := open()
		if err != nil {
			return 0, err
		}
		return unpacked.Read(p)
	})
}

// replacingReader replaces a text in a stream. It holds back only an end that
// could be the start of that text, so events pass as they arrive.
type replacingReader struct {
	source   io.Reader
	from, to []byte

	held  []byte
	ready bytes.Buffer
	err   error
}

func (r *replacingReader) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.source.Read(p)
		r.take(p[:n])
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}

func (r *replacingReader) take(arrived []byte) {
	r.held = append(r.held, arrived...)
	rest := r.held
	for before, after, found := bytes.Cut(rest, r.from); found; before, after, found = bytes.Cut(rest, r.from) {
		r.ready.Write(before)
		r.ready.Write(r.to)
		rest = after
	}
	keep := min(len(rest), len(r.from)-1)
	for keep > 0 && (r.err != nil || !bytes.HasSuffix(rest, r.from[:keep])) {
		keep--
	}
	r.ready.Write(rest[:len(rest)-keep])
	r.held = append(r.held[:0], rest[len(rest)-keep:]...)
}
