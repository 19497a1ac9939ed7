package nofollow

import "os"

// Hold has nothing to do, since APFS does not reuse inode numbers.
func Hold(string) *os.File { return nil }
