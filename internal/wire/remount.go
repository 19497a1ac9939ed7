package wire

// RemountMode is the guest binary's job in the helper container that puts mounts into a running sandbox.
// Its arguments are the sandbox's process id, then for each mount ro or rw, the source and the target.
// Both paths are quoted as in Go, since the engine's API carries only UTF-8. An empty source means the target itself.
const RemountMode = "remount"

// RemountService, before the process id, means a service's first process, which is no guest.
const RemountService = "service:"
