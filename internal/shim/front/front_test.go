package front

import (
	"os/exec"
	"strings"
	"testing"
)

// One more import would put this package's init after those that it is there to get ahead of.
func TestImportsOnlyWhatInitializesEarly(t *testing.T) {
	imports, err := exec.Command("go", "list", "-f", "{{.Imports}}").Output()
	if got := strings.TrimSpace(string(imports)); err != nil || got != "[os syscall]" {
		t.Errorf("imports %s, %v", got, err)
	}
}
