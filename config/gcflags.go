package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optbuild/optbuild/internal/suggest"
	"github.com/optbuild/optbuild/internal/toolchain"
)

// A policy may come from a stranger's checkout, so none of these flags makes
// the compiler read, write or run anything, and no value can be a path.
var (
	allowedFlags = []string{
		"-B", "-C", "-L", "-N", "-S", "-clobberdead", "-clobberdeadreg", "-dwarf", "-dwarflocationlists",
		"-e", "-gendwarfinl", "-l", "-m", "-smallframes", "-spectre",
	}
	allowedDebugKeys = []string{
		"alignhot", "checkptr", "disablenil", "fmahash", "inlfuncswithclosures", "inlstaticinit", "loopvar",
		"mergelocals", "nil", "nodeadlocals", "noopendefer", "pgodevirtualize", "pgoinline", "pgoinlinebudget",
		"pgoinlinecdfthreshold", "rangefunccheck", "ssa/check_bce", "ssa/check_bce/debug",
		"variablemakethreshold", "zerocopy",
	}
)

// checkGcflag returns why a policy may not pass a compiler flag, or "".
func checkGcflag(flag string) string {
	name, value, _ := strings.Cut(flag, "=")
	if name != "-d" {
		if !slices.Contains(allowedFlags, name) {
			return fmt.Sprintf("compiler flag %q is not allowed in a policy; use one of: %s, -d=KEY", flag, strings.Join(allowedFlags, ", "))
		}
		return checkPlainValue(flag, strings.ReplaceAll(value, ",", ""))
	}
	for setting := range strings.SplitSeq(value, ",") {
		key, value, _ := strings.Cut(setting, "=")
		if !slices.Contains(allowedDebugKeys, key) && !isPassSwitch(key) {
			return fmt.Sprintf("compiler flag %q is not allowed in a policy, because of %q; %s", flag, key, suggest.Hint(key, allowedDebugKeys))
		}
		if why := checkPlainValue(flag, value); why != "" {
			return why
		}
	}
	return ""
}

func isPassSwitch(key string) bool {
	parts := strings.Split(key, "/")
	return len(parts) == 3 && parts[0] == "ssa" && slices.Contains(toolchain.AllPasses(), parts[1]) &&
		slices.Contains([]string{"on", "off", "debug"}, parts[2])
}

func checkPlainValue(flag, value string) string {
	if strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return fmt.Sprintf("compiler flag %q is not allowed in a policy; its value may hold only digits and small letters", flag)
	}
	return ""
}
