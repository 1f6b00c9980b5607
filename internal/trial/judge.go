package trial

import (
	"bytes"
	"slices"

	"github.com/optbuild/optbuild/internal/bisect"
)

func (r *Runner) judgeBuild(o outcome) bisect.Symptom {
	crashed := slices.ContainsFunc([]string{"internal compiler error", "\ncmd/compile/internal/"}, func(sign string) bool {
		return bytes.Contains(o.output, []byte(sign))
	})
	switch {
	case o.timedOut:
		return bisect.TimedOut
	case o.code == 0:
		return bisect.Passed
	case r.Match == nil && crashed, r.Match != nil && r.Match.Match(o.output):
		return bisect.CompilerFailed
	}
	return bisect.Untried
}

func (r *Runner) judgeRun(o outcome) bisect.Symptom {
	switch {
	case o.code == 0 && !o.timedOut:
		return bisect.Passed
	// A check exits 125 when it cannot tell, as for git bisect; the shell exits
	// 126 or 127 when it cannot start the check.
	case r.Check != "" && o.code >= 125 && o.code <= 127:
		return bisect.Untried
	case r.Match != nil && !r.Match.Match(o.output):
		return bisect.Mismatched
	case o.timedOut:
		return bisect.TimedOut
	}
	return bisect.Failed
}
