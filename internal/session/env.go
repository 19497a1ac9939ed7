package session

import (
	"os"
	"strings"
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
