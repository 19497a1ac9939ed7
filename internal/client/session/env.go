package session

import (
	"errors"
	"os"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// displayVariables describe the terminal and the user's wishes for it.
var displayVariables = []string{"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "NO_COLOR", "COLORFGBG"}

// Env is what a session takes from the caller's environment by itself: the terminal's kind and the time zone.
func Env() []string {
	var env []string
	for _, name := range displayVariables {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	if zone := timeZone(); zone != "" {
		env = append(env, "TZ="+zone)
	}
	return env
}

// Variables reads the values of -e. A name alone takes the caller's value, if there is one.
func Variables(entries []string) (env []string, err error) {
	for _, entry := range entries {
		if name, _, hasValue := strings.Cut(entry, "="); name == "" {
			return nil, ui.UsageError{Err: errors.New("-e needs a variable's name; write -e NAME=VALUE")}
		} else if hasValue {
			env = append(env, entry)
		} else if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// timeZone is the zone's name, which Node needs. A zone with no name arrives as /etc/localtime.
func timeZone() string {
	zone := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if zone == "" || zone == "/etc/localtime" {
		zone, _ = os.Readlink("/etc/localtime")
	}
	if _, name, found := strings.Cut(zone, "zoneinfo/"); found {
		return name
	}
	if strings.HasPrefix(zone, "/") {
		return ""
	}
	return zone
}
