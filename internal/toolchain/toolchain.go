// Package toolchain states facts about the Go releases that optbuild supports.
// It reads nothing; its tests compare each fact with the compiler's source.
package toolchain

// IsRuntimePackage reports whether the compiler ignores -N for a package,
// because the runtime's stack limits and write-barrier rules need optimized code.
func IsRuntimePackage(importPath string) bool {
	switch importPath {
	case "runtime",
		"internal/abi",
		"internal/bytealg",
		"internal/byteorder",
		"internal/chacha8rand",
		"internal/coverage/rtcov",
		"internal/cpu",
		"internal/goarch",
		"internal/godebugs",
		"internal/goexperiment",
		"internal/goos",
		"internal/profilerecord",
		"internal/runtime/atomic",
		"internal/runtime/cgroup",
		"internal/runtime/exithook",
		"internal/runtime/gc",
		"internal/runtime/gc/scan",
		"internal/runtime/maps",
		"internal/runtime/math",
		"internal/runtime/sys",
		"internal/runtime/syscall/linux",
		"internal/runtime/syscall/windows",
		"internal/strconv",
		"internal/stringslite":
		return true
	}
	return false
}
