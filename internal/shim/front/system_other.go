//go:build !unix

package front

import "os"

// become leaves the tool to the shim, since this system cannot replace a process.
func become([]string) {}

func inode(os.FileInfo) uint64 { return 0 }
