package native

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func create(c call) (any, error) {
	var in struct {
		Template       string
		Timeout, CPU   float64
		Memory         int64
		Metadata, Envs map[string]string
		Offline        bool
		GPU            any
		Connection     *connection
	}
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	timeout, err := operate.Seconds(in.Timeout)
	if err != nil {
		return nil, err
	}
	if in.Connection != nil {
		c.pool = c.pool.For(in.Connection.choice())
	}
	if in.GPU != nil {
		return nil, &provider.Error{Code: provider.CodeUnsupported, Message: "a sandbox cannot have a GPU", Suggestion: "leave gpu out"}
	}
	c.box, err = c.pool.Create(c.Context(), provider.CreateRequest{
		Template: in.Template, Timeout: timeout, Env: in.Envs, Metadata: in.Metadata, CPUs: in.CPU, MemoryMB: in.Memory, Offline: in.Offline,
	})
	if err != nil {
		return nil, err
	}
	reply, err := describe(c)
	return created{reply}, err
}

func describe(c call) (any, error) {
	record, err := c.box.Record(c.Context())
	return object{
		"sandbox_id": record.ID, "provider": record.Provider, "url": "http://" + c.Host + "/v1/sandboxes/" + c.pool.Shown(record), "status": record.Status, "info": record,
	}, err
}

func connect(c call) (any, error) {
	record, err := c.box.Record(c.Context())
	if err == nil && record.Status == provider.Paused {
		err = c.box.Resume(c.Context())
	}
	if err != nil {
		return nil, err
	}
	return describe(c)
}

func info(c call) (any, error) { return c.box.Record(c.Context()) }

func list(c call) (any, error) {
	query := c.URL.Query()
	limit, limitErr := exchange.Number("limit", query.Get("limit"), 100, 1, math.MaxInt32)
	offset, err := exchange.Number("offset", query.Get("offset"), 0, 0, math.MaxInt32)
	if err = cmp.Or(limitErr, err); err != nil {
		return nil, err
	}
	records, err := c.pool.List(c.Context())
	if status := provider.Status(query.Get("status")); status != "" {
		records = slices.DeleteFunc(records, func(record provider.Record) bool { return record.Status != status })
	}
	return object{"sandboxes": append([]provider.Record{}, records[min(offset, len(records)):min(offset+limit, len(records))]...)}, err
}

func kill(c call) (any, error) {
	box, err := c.pool.Connect(c.Context(), c.PathValue("id"))
	if err == nil {
		err = box.Kill(c.Context())
	}
	return ok(provider.Unless(provider.CodeNoSandbox, err))
}

func running(c call) (any, error) {
	var record provider.Record
	box, err := c.pool.Connect(c.Context(), c.PathValue("id"))
	if err == nil {
		record, err = box.Record(c.Context())
	}
	return object{"running": record.Status == provider.Running}, provider.Unless(provider.CodeNoSandbox, err)
}

func setTimeout(c call) (any, error) {
	var in struct{ Timeout float64 }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	timeout, err := operate.Seconds(in.Timeout)
	if err != nil {
		return nil, err
	}
	return ok(c.box.SetTimeout(c.Context(), timeout))
}

func portURL(c call) (any, error) {
	port, err := exchange.Number("the port", c.PathValue("port"), 0, 1, math.MaxUint16)
	if err != nil {
		return nil, err
	}
	url, err := c.box.PortURL(c.Context(), uint16(port))
	return object{"url": url, "headers": object{}}, err
}
