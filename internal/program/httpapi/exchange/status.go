package exchange

import (
	"errors"
	"net/http"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Status is the HTTP status of an error, unless a protocol prescribes another.
func Status(err error) int {
	switch code := provider.Classify(err).Code; {
	case errors.Is(err, ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case code.Class() == provider.ClassInvalid, code == provider.CodeFile:
		return http.StatusBadRequest
	case code.Class() == provider.ClassAuth:
		return http.StatusUnauthorized
	case code.Class() == provider.ClassNotFound:
		return http.StatusNotFound
	case code.Class() == provider.ClassTimeout:
		return http.StatusGatewayTimeout
	case code.Class() == provider.ClassQuota:
		return http.StatusTooManyRequests
	case code == provider.CodePermission:
		return http.StatusForbidden
	case code == provider.CodeConflict:
		return http.StatusConflict
	case code == provider.CodeUnsupported:
		return http.StatusNotImplemented
	}
	return http.StatusInternalServerError
}
