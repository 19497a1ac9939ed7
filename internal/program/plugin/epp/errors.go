package epp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// The error codes of the protocol.
const (
	rpcFailed      = -32000
	rpcAuth        = -32001
	rpcNotFound    = -32002
	rpcUnsupported = -32003
	rpcQuota       = -32004
	rpcTimeout     = -32005
	rpcBadValue    = -32006
	rpcNoMethod    = -32601
)

// rpcError is a plugin's refusal.
type rpcError struct {
	Code    int
	Message text
	Data    json.RawMessage
}

// rpcCode is among the causes of an error that a plugin gave.
type rpcCode int

func (c rpcCode) Error() string { return fmt.Sprintf("JSON-RPC error %d", int(c)) }

func refusedWith(err error, codes ...rpcCode) bool {
	var code rpcCode
	return errors.As(err, &code) && slices.Contains(codes, code)
}

// recognised reports whether a plugin may choose that code. The others fall through to the one for its JSON-RPC code.
func recognised(code provider.Code) bool {
	return slices.Contains([]provider.Code{
		provider.CodeAuth, provider.CodeExpired, provider.CodeCredentials, provider.CodeNoTemplate, provider.CodeQuota, provider.CodeRegion,
		provider.CodeNoSandbox, provider.CodeTimeout, provider.CodeNoFile, provider.CodePermission, provider.CodeNetwork, provider.CodeConnection,
	}, code)
}

func (v voice) translate(method string, refusal *rpcError) *provider.Error {
	var data struct {
		Code                provider.Code `json:"sdk_code"`
		Suggestion, Feature text
		Details             struct{ Feature text }
	}
	_ = json.Unmarshal(refusal.Data, &data) // all of it is optional, and the fields that fit are kept
	if !recognised(data.Code) {
		data.Code = ""
	}
	problem, code, next := "failed at "+method, provider.CodeProtocol, checkIt(v.id)
	configure := "check `agentbox provider config " + v.id + " list`"
	switch refusal.Code {
	case rpcFailed:
		code = cmp.Or(data.Code, provider.CodeProvider)
	case rpcAuth:
		code, next = cmp.Or(data.Code, provider.CodeAuthOther), configure
	case rpcNotFound:
		code, next = cmp.Or(data.Code, provider.CodeMissing), "check the name"
	case rpcUnsupported:
		unsupported := provider.Unsupported(v.quote(string(cmp.Or(data.Details.Feature, data.Feature, text(method)))))
		problem, code, next = "says that "+unsupported.Message, unsupported.Code, unsupported.Suggestion
	case rpcQuota:
		code, next = provider.CodeQuota, "kill sandboxes that you do not need, or raise the quota"
	case rpcTimeout:
		code = provider.CodeNoAnswer
	case rpcBadValue:
		code, next = provider.CodeConfig, "check the arguments, and `agentbox provider config "+v.id+" list`"
	default:
		problem += fmt.Sprintf(" with the code %d", refusal.Code)
	}
	if said := v.quote(string(refusal.Message)); said != "" {
		problem += ": " + said
	}
	err := v.fault(code, problem, cmp.Or(v.quote(string(data.Suggestion)), next))
	err.Cause = rpcCode(refusal.Code)
	if meaning := meaningOf(code); meaning != nil {
		err.Cause = errors.Join(err.Cause, meaning)
	}
	return err
}

// meaningOf is the error that callers of provider.Files look for.
func meaningOf(code provider.Code) error {
	return map[provider.Code]error{provider.CodeNoFile: fs.ErrNotExist, provider.CodeMissing: fs.ErrNotExist, provider.CodePermission: fs.ErrPermission}[code]
}
