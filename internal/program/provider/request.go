package provider

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Invalid is the error for a value that a caller should not have given.
func Invalid(message, suggestion string) *Error {
	return &Error{Code: CodeConfig, Message: message, Suggestion: suggestion}
}

// CheckTimeout refuses a lifetime that no sandbox can have.
func CheckTimeout(timeout time.Duration) error {
	if timeout <= 0 || timeout > MaxTimeout {
		return Invalid(fmt.Sprintf("a timeout of %g seconds is out of range", timeout.Seconds()), fmt.Sprintf("give more than 0 and at most %g", MaxTimeout.Seconds()))
	}
	return nil
}

// CheckVariables refuses what no environment can hold.
func CheckVariables(env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return Invalid(fmt.Sprintf("%q cannot be a variable", name), "give it a name with no = in it, and use no NUL byte")
		}
	}
	return nil
}

// Checked fills in the defaults, and refuses what no provider could do.
func (r CreateRequest) Checked() (CreateRequest, error) {
	r.Template, r.Timeout = cmp.Or(r.Template, DefaultTemplate), cmp.Or(r.Timeout, DefaultTimeout)
	if err := CheckVariables(r.Env); err != nil {
		return r, err
	}
	if !(r.CPUs >= 0) || r.MemoryMB < 0 || r.MemoryMB > 1<<30 {
		return r, Invalid("the CPU or memory limit is out of range", "give a positive number, or leave it out")
	}
	return r, CheckTimeout(r.Timeout)
}
