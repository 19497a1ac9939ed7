package nofollow

import (
	"os"

	"golang.org/x/sys/unix"
)

// Hold keeps a file's inode number from going to its successor. It does not
// open the content, which would make FUSE keep a replaced file under a hidden name.
func Hold(path string) *os.File {
	file, _ := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	return file
}
