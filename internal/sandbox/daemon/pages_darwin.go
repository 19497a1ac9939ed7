package daemon

// releaseProgram does nothing here.
func releaseProgram() {}
