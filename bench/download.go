package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	downloadSize = 1 << 30
	maxDownloads = 3
)

func serveZeros(w http.ResponseWriter, _ *http.Request) {
	chunk := make([]byte, 1<<20)
	w.Header().Set("Content-Length", strconv.Itoa(downloadSize))
	for range downloadSize / len(chunk) {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func measureDownload(w *workspace) (rows []row, err error) {
	server := httptest.NewServer(http.HandlerFunc(serveZeros))
	defer server.Close()
	// A file of its own, so that the other rows have the default settings in any order.
	overlay := filepath.Join(w.dir, ".agentbox", "bench.yml")
	port := server.Listener.Addr().(*net.TCPAddr).Port
	if err := w.approve(os.WriteFile(overlay, fmt.Appendf(nil, "x-agentbox:\n  network:\n    host_ports: [%d]\n", port), 0o644)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.approve(os.Remove(overlay))) }()

	err = w.withSandbox(func(box sandbox) error {
		if err := w.pause(afterStart); err != nil {
			return err
		}
		before, err := box.rss()
		if err != nil {
			return err
		}
		stopWatching := box.watchPeak()
		times, err := w.download(server.URL)
		peak := stopWatching()
		if err != nil {
			return err
		}
		speed := downloadSize / 1e6 / times.median().Seconds()
		rows = []row{
			{what: fmt.Sprintf("1 GiB download, median of %d", len(times)), agentbox: fmt.Sprintf("%.0f MB/s", speed), target: verdict("≥ 300 MB/s", speed >= 300)},
			{what: "Peak RSS while downloading", agentbox: peak.asMemory(), baseline: megabytes(before.total()) + " before"},
		}
		return nil
	})
	return rows, err
}

// approve trusts the config after an edit, whose error it takes.
func (w *workspace) approve(editErr error) error {
	if editErr != nil {
		return editErr
	}
	_, err := w.output(w.agentbox(), "trust", "--yes")
	return err
}

func (w *workspace) download(url string) (times timings, err error) {
	for range min(w.rounds, maxDownloads) {
		start := time.Now()
		size, err := w.output(w.agentbox(), "run", "--", "curl", "-fsS", "-o", "/dev/null", "-w", "%{size_download}", url)
		times = append(times, time.Since(start))
		if err != nil {
			return nil, err
		}
		if string(size) != strconv.Itoa(downloadSize) {
			return nil, fmt.Errorf("curl received %s bytes of %d", size, downloadSize)
		}
	}
	return times, nil
}

// watchPeak samples RSS until stop is called. The kernel's own high-water mark would include the start.
func (s sandbox) watchPeak() (stop func() usage) {
	result := make(chan usage)
	go func() {
		var peak usage
		for {
			if now, err := s.rss(); err == nil && now.total() > peak.total() {
				peak = now
			}
			select {
			case result <- peak:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() usage { return <-result }
}
