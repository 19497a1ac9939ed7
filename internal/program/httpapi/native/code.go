package native

import (
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/interpreter"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
)

func runCode(c call) (any, error) {
	var in struct {
		Code, Language string
		Timeout        float64
		Envs           map[string]string
		ContextID      string `json:"context_id"`
	}
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	timeout, err := operate.Seconds(in.Timeout)
	if err != nil {
		return nil, err
	}
	return interpreter.Run(c.Context(), c.box, interpreter.Request{Code: in.Code, Language: in.Language, ContextID: in.ContextID, Env: in.Envs, Timeout: timeout})
}

func createContext(c call) (any, error) {
	var in struct{ Language, Cwd string }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	made, err := interpreter.Create(c.Context(), c.box, in.Language, in.Cwd)
	return created{made}, err
}

func listContexts(c call) (any, error) {
	contexts, err := interpreter.List(c.Context(), c.box)
	return object{"contexts": contexts}, err
}

func restartContext(c call) (any, error) {
	return ok(interpreter.Restart(c.Context(), c.box, c.PathValue("context")))
}

func removeContext(c call) (any, error) {
	return ok(interpreter.Delete(c.Context(), c.box, c.PathValue("context")))
}
