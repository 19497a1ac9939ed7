package e2b

import (
	"bytes"
	"context"
	"math"
	"net/http"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// This file is the server's side of the Connect protocol.

func connectError(err error) (int, *e2bwire.Failure) {
	status, code := classify(err)
	return status, &e2bwire.Failure{Code: code, Message: err.Error()}
}

func failUnary(w http.ResponseWriter, err error) {
	status, body := connectError(err)
	exchange.Reply(w, status, body)
}

func unary[In, Out any](serve func(call, In) (Out, error)) route {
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

func lastEnvelope(err error) []byte {
	var end e2bwire.StreamEnd
	if err != nil {
		_, end.Error = connectError(err)
	}
	return e2bwire.Envelope(end)
}

func failStream(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", e2bwire.StreamType)
	_, _ = w.Write(lastEnvelope(err))
}

// sender sends one message of a stream.
type sender func(message any) error

// source is a stream that is ready to begin.
type source struct {
	ping any
	run  func(sender) error
}

func streaming[In any](open func(call, In) (source, error)) route {
	return func(c call) error {
		body, err := exchange.Body(c.Request)
		if err != nil {
			return err
		}
		rest := bytes.NewReader(body)
		message, last, err := e2bwire.ReadEnvelope(rest)
		if err != nil || last || rest.Len() > 0 {
			return provider.Invalid("the request is not one uncompressed Connect message", "send "+e2bwire.StreamType)
		}
		var in In
		if err := exchange.Parse(message, &in); err != nil {
			return err
		}
		from, err := open(c, in)
		if err != nil {
			return err
		}
		stream := exchange.NewStream(c.w, e2bwire.StreamType, e2bwire.Envelope(from.ping))
		if err = from.run(func(message any) error { return stream.Send(e2bwire.Envelope(message)) }); context.Cause(c.Context()) != nil {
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
	milliseconds, err := exchange.Number(e2bwire.HeaderTimeout, c.Header.Get(e2bwire.HeaderTimeout), 0, 0, math.MaxInt/int(time.Millisecond))
	return time.Duration(milliseconds) * time.Millisecond, err
}
