package shim

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/optbuild/optbuild/internal/source"
)

const keepFile = "_optbuild_keep.go"

// keepSource returns a file that makes the linker keep functions. It needs a
// reference from code that might run; all that does run is the test of a flag.
// The file uses no predeclared name, which the package might have redefined.
func keepSource(packageName string, kept []source.Func) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "package %s\n\nvar _optbuild_never = 0 != 0\nvar _optbuild_kept [%d]interface{}\n\n", packageName, len(kept))
	out.WriteString("func init() {\n\tif _optbuild_never {\n")
	for i, fn := range kept {
		value := fn.Name
		if receiver, method, _ := strings.Cut(fn.Name, "."); fn.PointerReceiver {
			value = "(*" + receiver + ")." + method
		}
		fmt.Fprintf(&out, "\t\t_optbuild_kept[%d] = %s\n", i, value)
	}
	out.WriteString("\t}\n}\n")
	return out.Bytes()
}
