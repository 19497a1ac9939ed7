package remount

import "os"

// hold has nothing to do, since APFS does not reuse inode numbers.
func hold(string) *os.File { return nil }
