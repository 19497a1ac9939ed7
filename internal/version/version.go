// Package version holds the two numbers that describe this build.
package version

import "runtime/debug"

// Config is the version in the names of managed files, such as core.v1.yml.
// It is a string so that a build can set it with -X.
var Config = "1"

// release is set with -X by release builds.
var release string

// Release is the program's version, or "dev" for a build from a checkout.
func Release() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && len(info.Main.Version) > 1 && info.Main.Version[0] == 'v' {
		return info.Main.Version[1:]
	}
	return "dev"
}
