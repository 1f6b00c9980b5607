//go:build unix

package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

// isPrivate reports whether dir is ours to write and nobody else's. A compiler is run from it.
func isPrivate(dir string) bool {
	var stat unix.Stat_t
	return unix.Lstat(dir, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR &&
		int(stat.Uid) == os.Geteuid() && stat.Mode&0o022 == 0 && unix.Access(dir, unix.W_OK) == nil
}
