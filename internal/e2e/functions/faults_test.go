package functions

import (
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/optbuild/optbuild/internal/testkit"
)

func TestCompilerFaults(t *testing.T) {
	needLinuxAMD64(t)
	for _, tt := range []struct{ name, rule, right, wrong string }{
		{"rangeappend", `"main.digits" = { optimize = false }`, "1234", "1934"},
		{"rangeappend", `"main.digits" = { disable = ["slice"] }`, "1234", "1934"},
		{"farload", `"main.corners" = { optimize = false }`, "no image: recovered", "unexpected fault address"},
		{"fma", `"main.gross" = { inline = "never" }`, "0", "6.66e-18"},
		{"fma", `"main.balance" = { disable = ["fma"] }`, "0", "6.66e-18"},
		{"compilercrash", `"main.unlink" = { optimize = false }`, "12", "internal compiler error"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Copy(t, "testdata/cases/"+tt.name)
			if tt.name == "fma" {
				if !cpu.X86.HasFMA || !cpu.X86.HasAVX2 {
					t.Skip("needs an x86-64-v3 processor")
				}
				d = d.With("GOAMD64=v3")
			}
			stock := d.Try("go", "run", ".")
			if stock.Code == 0 {
				t.Skip("this release has fixed the fault")
			}
			testkit.Contains(t, stock.String(), tt.wrong)
			d.Write("optbuild.toml", "[functions]\n"+tt.rule)
			if got := d.Run("optbuild", "run", ".").Stdout; got != tt.right+"\n" {
				t.Errorf("got %q, want %s", got, tt.right)
			}
		})
	}
}

// The faulty rewrite is in a required pass, so the rule gives what -N -l gives.
func TestIncurableFault(t *testing.T) {
	t.Parallel()
	needLinuxAMD64(t)
	d := testkit.Copy(t, "testdata/cases/incurable")
	if d.Try("go", "run", ".").Code == 0 {
		t.Skip("this release has fixed the fault")
	}
	d.Write("optbuild.toml", "[functions]\n\"main.splice\" = { optimize = false }")
	compare(t, d).wantUnoptimized("main.splice")
	if got := d.Expect(1, d.Join("optbuild.bin")).Stdout; strings.TrimSpace(got) != "1" {
		t.Errorf("got %q, want the same wrong 1", got)
	}
}
