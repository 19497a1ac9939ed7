package witness

// Supported is true where the supervisor can share a kernel with its sandbox.
const Supported = false

func readEvents(int, func(Version)) (more bool) { return false }
