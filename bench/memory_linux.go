package main

import (
	"os"
	"syscall"
)

// peakMemory returns the peak resident size of the largest process in a finished tree.
func peakMemory(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // 32 bits on some processors
}
