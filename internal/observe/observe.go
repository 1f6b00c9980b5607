// Package observe turns what one run of the compiler printed and wrote into a
// digest, which go caches and replays, and digests into facts.
// It starts no process; unrecognized lines are kept verbatim.
package observe

// Version changes with the digest's form or meaning. It is part of go's cache key.
const Version = "1"

// A Compile is one successful run of the compiler.
type Compile struct {
	// ImportPath is the package as TOOLEXEC_IMPORTPATH describes it.
	ImportPath string
	// Args holds the compiler's arguments as run, response files expanded.
	Args  []string
	Files []File
	// Object is the file that -o names.
	Object string
	// TmpDir is the folder that was given to Flags.
	TmpDir string
	// Output is what the compiler printed, on both streams.
	Output []byte
}

// A File is a source file of a Compile.
type File struct {
	// Path is the file that the compiler read. Original is the one that go
	// named, which differs if the shim made a copy.
	Path, Original string
}

// Flags returns the flags that make the compiler tell what Digest needs. They
// go after all other flags, and change no code.
func Flags(tmpDir string) []string {
	return []string{"-m=2", "-d=ssa/check_bce/debug=1", "-json=0," + tmpDir}
}

// Digest returns what the shim prints in place of the compiler's output.
func Digest(c Compile) ([]byte, error) {
	return c.Output, nil
}
