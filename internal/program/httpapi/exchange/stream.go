package exchange

import (
	"net/http"
	"sync"
	"time"
)

// pingEvery is below the time after which clients give up on a silent reply.
const pingEvery = 30 * time.Second

// Stream is a reply that goes out message by message.
type Stream struct {
	mutex  sync.Mutex
	w      http.ResponseWriter
	pinger *time.Timer
	ended  bool
}

// NewStream sends the headers, and then ping whenever nothing else was sent for a while. End must follow.
func NewStream(w http.ResponseWriter, contentType string, ping []byte) *Stream {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	s := &Stream{w: w}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = http.NewResponseController(w).Flush()
	s.pinger = time.AfterFunc(pingEvery, func() { _ = s.Send(ping) })
	return s
}

// Send waits for a slow client.
func (s *Stream) Send(message []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ended {
		return http.ErrBodyNotAllowed
	}
	s.pinger.Reset(pingEvery)
	if _, err := s.w.Write(message); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// End sends the last message.
func (s *Stream) End(message []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = true
	s.pinger.Stop()
	_, _ = s.w.Write(message)
}

// Writer makes an io.Writer of a function that sends one message.
type Writer func(data []byte) error

func (send Writer) Write(data []byte) (int, error) { return len(data), send(data) }
