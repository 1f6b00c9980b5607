//go:build unix

package front

import (
	"os"
	"syscall"
)

// become returns only if the tool cannot be started, which the shim then reports.
func become(line []string) { _ = syscall.Exec(line[0], line, os.Environ()) }

func inode(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
