package observe

import (
	"bytes"
	"io"

	"github.com/optbuild/optbuild/report"
)

// A Replay holds the digests that go printed, by the package's description,
// such as "x/p" or "x/p [x/cmd]".
type Replay map[string]*report.Compilation

// ReadReplay takes the digests out of go's standard error, and copies the rest,
// such as compile errors, to other as it comes.
func ReadReplay(stderr io.Reader, other io.Writer) (Replay, error) {
	replay := Replay{}
	var failure error
	var description string
	var header []byte // "# PACKAGE", until it is known to head more than a digest
	lines := lineScanner(stderr)
	for lines.Scan() {
		switch line := lines.Bytes(); {
		case bytes.HasPrefix(line, []byte(digestPrefix)):
			// Only the header can tell: copies of a package may share a cache entry.
			facts, err := decode(line)
			if replay[description] = facts; err != nil {
				failure = err // read on, or go would block
			}
		case bytes.HasPrefix(line, []byte("# ")):
			header, description = append(append(header[:0], line...), '\n'), string(line[len("# "):])
		default:
			other.Write(append(append(header, line...), '\n'))
			header = header[:0]
		}
	}
	if failure != nil {
		return nil, failure
	}
	return replay, lines.Err()
}
