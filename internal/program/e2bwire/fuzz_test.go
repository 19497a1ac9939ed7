package e2bwire

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzAnEnvelopeIsWhatWasSent(f *testing.F) {
	f.Add(Envelope(StreamEnd{Error: &Failure{Code: Aborted}}))
	f.Add([]byte("\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		data, last, err := ReadEnvelope(bytes.NewReader(sent))
		assert.LessOrEqual(t, len(data), maxEnvelope)
		if err == nil {
			assert.Equal(t, sent[5:5+len(data)], data)
			assert.Equal(t, sent[0] == endOfStream, last)
		}
	})
}

func FuzzNumbersAndTimesReadBack(f *testing.F) {
	f.Add([]byte(`{"N":"-12","T":"2030-01-02T03:04:05.6Z"}`))
	f.Add([]byte(`{"N":12,"T":null}`))
	f.Fuzz(func(t *testing.T, sent []byte) {
		var first, second struct {
			N Int64
			T Time
		}
		if json.Unmarshal(sent, &first) != nil {
			return
		}
		if written, err := json.Marshal(first); err == nil {
			require.NoError(t, json.Unmarshal(written, &second))
			assert.Equal(t, first.N, second.N)
		}
	})
}
