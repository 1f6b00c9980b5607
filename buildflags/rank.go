package buildflags

import (
	"cmp"
	"math"
	"strings"

	"github.com/optbuild/optbuild/config"
)

// A rank is a rule's standing for one package or function. The fields are in
// the order in which they count.
type rank struct {
	commandLine, function, exact bool
	// slack is how much of the name comes after the fixed prefix; less is better.
	slack   int
	profile bool
}

func rankOf(rule *config.Rule, h hit, fn *Function) rank {
	r := rank{
		commandLine: rule.Source == config.FromCommandLine,
		function:    fn != nil,
		exact:       !h.reading.Wild(),
		profile:     rule.Profile != "",
	}
	switch {
	case h.reading.Package.Wild() && fn != nil:
		r.slack = slack(h.reading.Package, h.pkg) + len(".") + len(fn.Name)
	case h.reading.Package.Kind == config.Main && fn == nil:
		// It stands for many packages, and yields to a rule that names one of them.
		r.exact, r.slack = false, math.MinInt32
	case h.reading.Package.Wild():
		r.slack = slack(h.reading.Package, h.pkg)
	case !r.exact:
		r.slack = len(fn.Name) - strings.Index(h.reading.Func, "*")
	}
	return r
}

// compare is positive if r beats other, and gives the principle that decides.
func (r rank) compare(other rank) (order int, principle string) {
	for _, step := range [...]struct {
		order     int
		principle string
	}{
		{compareBool(r.commandLine, other.commandLine), "the command line beats every rule"},
		{compareBool(r.function, other.function), "a function rule beats a package rule"},
		{compareBool(r.exact, other.exact), "an exact name beats a wildcard"},
		{cmp.Compare(other.slack, r.slack), "the longer fixed prefix beats the shorter"},
		{compareBool(r.profile, other.profile), "a profile's rule beats one of equal rank"},
	} {
		if step.order != 0 {
			return step.order, step.principle
		}
	}
	return 0, ""
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
