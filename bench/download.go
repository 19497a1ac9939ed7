package main

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const downloadSize = 1 << 30

func serveZeros(w http.ResponseWriter, _ *http.Request) {
	chunk := make([]byte, 1<<20)
	w.Header().Set("Content-Length", strconv.Itoa(downloadSize))
	for range downloadSize / len(chunk) {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func measureDownload(w *workspace) error {
	return w.withServer(http.HandlerFunc(serveZeros), func(server hostServer) error {
		return w.withSandbox(func(box sandbox) error {
			if err := w.pause(afterStart)(); err != nil {
				return err
			}
			// curl fails on a body that is cut short.
			download := alone("download", w.agentbox("run", "--", "curl", "-fsS", "-o", "/dev/null", server.forSandbox))
			stopWatching := box.watchPeak()
			took, err := w.timeWays(download.times(slowRounds))
			peak := stopWatching()
			if err != nil {
				return err
			}
			speed := downloadSize / 1e6 / median(took[0]).Seconds()
			w.record("`curl` of 1 GiB", "", figure{ours: fmt.Sprintf("%.0f MB/s", speed), target: "≥ 300 MB/s", missed: speed < 300})
			w.record("Supervisor and guest meanwhile: peak RSS", "", figure{ours: megabytes(peak.total())})
			return nil
		})
	})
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
