package e2b

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// This file is the Connect protocol with JSON: https://connectrpc.com/docs/protocol

const (
	streamType = "application/connect+json"
	// An envelope starts with its flags and its length.
	envelopeHeader = 5
	endOfStream    = 2
)

func connectError(err error) (int, object) {
	status, code := classify(err)
	return status, object{"code": code, "message": err.Error()}
}

func failUnary(w http.ResponseWriter, err error) {
	status, body := connectError(err)
	exchange.Reply(w, status, body)
}

func unary[In any](serve func(call, In) (object, error)) route {
	return func(c call) error {
		var in In
		if err := exchange.Decode(c.Request, &in); err != nil {
			return err
		}
		out, err := serve(c, in)
		if err == nil {
			exchange.Reply(c.w, http.StatusOK, out)
		}
		return err
	}
}

func envelope(flags byte, message object) []byte {
	data, _ := json.Marshal(message) // only strings, bytes and numbers
	return append(binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(data))), data...)
}

func lastEnvelope(err error) []byte {
	if err == nil {
		return envelope(endOfStream, object{})
	}
	_, body := connectError(err)
	return envelope(endOfStream, object{"error": body})
}

func failStream(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", streamType)
	_, _ = w.Write(lastEnvelope(err))
}

// sender sends one message of a stream.
type sender func(object) error

// source is a stream that is ready to begin.
type source struct {
	ping object
	run  func(sender) error
}

func streaming[In any](open func(call, In) (source, error)) route {
	return func(c call) error {
		body, err := exchange.Body(c.Request)
		if err != nil {
			return err
		}
		if len(body) < envelopeHeader || body[0] != 0 || int(binary.BigEndian.Uint32(body[1:])) != len(body)-envelopeHeader {
			return provider.Invalid("the request is not one uncompressed Connect message", "send "+streamType)
		}
		var in In
		if err := exchange.Parse(body[envelopeHeader:], &in); err != nil {
			return err
		}
		from, err := open(c, in)
		if err != nil {
			return err
		}
		stream := exchange.NewStream(c.w, streamType, envelope(0, from.ping))
		if err = from.run(func(message object) error { return stream.Send(envelope(0, message)) }); context.Cause(c.Context()) != nil {
			err = unreachable{context.Cause(c.Context())}
		} else if err != nil {
			err = intoSandbox(err)
		}
		stream.End(lastEnvelope(err))
		return nil
	}
}

// timeout is how long the client waits, or 0 for no limit.
func (c call) timeout() (time.Duration, error) {
	milliseconds, err := exchange.Number("Connect-Timeout-Ms", c.Header.Get("Connect-Timeout-Ms"), 0, 0, math.MaxInt/int(time.Millisecond))
	return time.Duration(milliseconds) * time.Millisecond, err
}
