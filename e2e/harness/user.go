package harness

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// User is the account that commands run as.
type User struct {
	UID, GID int
	// NoDocker leaves the user out of the group that owns the engine's socket.
	NoDocker bool
}

// IsRoot reports whether the tests can choose their users.
func IsRoot() bool { return os.Getuid() == 0 }

// DefaultUser is the user who runs the tests, unless that is root, for whom most faults with ownership do not show.
func DefaultUser() User {
	if IsRoot() {
		return User{UID: 1001, GID: 1001}
	}
	return User{UID: os.Getuid(), GID: os.Getgid()}
}

// ProjectID is the id that agentbox gives the user's project at a real path.
func (u User) ProjectID(root string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s", u.UID, root))
	return hex.EncodeToString(sum[:6])
}

// Credential makes a command run as the user. It is nil where users cannot be chosen.
func (u User) Credential() *syscall.Credential {
	if !IsRoot() {
		return nil
	}
	credential := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	if socket, err := os.Stat(strings.TrimPrefix(DockerHost(), "unix://")); err == nil && !u.NoDocker {
		credential.Groups = []uint32{socket.Sys().(*syscall.Stat_t).Gid}
	}
	return credential
}

// machineVariables say how this machine reaches package registries, and where `make race` collects reports.
var machineVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"GOPROXY", "GOSUMDB", "NPM_CONFIG_REGISTRY", "npm_config_registry", "GORACE",
}

// Environment is the whole environment of a user with this home, who has binDir first on PATH.
func Environment(home, binDir string) []string {
	// A folder of PATH that the user cannot open would turn "not found" into "permission denied".
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return IsRoot() && strings.HasPrefix(dir, "/root/")
	})
	env := []string{
		"PATH=" + binDir + ":" + strings.Join(path, ":"),
		"HOME=" + home, "DOCKER_HOST=" + DockerHost(), "TERM=xterm-256color", "LANG=C.UTF-8",
	}
	for _, name := range machineVariables {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}
