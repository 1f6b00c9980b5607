package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Mistake is a fault in a policy, a directive or a flag.
type Mistake struct {
	Origin  Origin
	Message string
	// Stale marks a name that the program does not have.
	Stale bool
}

// Mistakes is the error for a bad policy. It holds every fault that was found.
type Mistakes []Mistake

// Addf records a mistake.
func (ms *Mistakes) Addf(origin Origin, format string, args ...any) {
	*ms = append(*ms, Mistake{Origin: origin, Message: fmt.Sprintf(format, args...)})
}

// Err returns the mistakes in order and without repeats, or nil if there are none.
func (ms Mistakes) Err() error {
	if len(ms) == 0 {
		return nil
	}
	return Mistakes(slices.Compact(slices.SortedFunc(slices.Values(ms), func(a, b Mistake) int {
		return cmp.Or(a.Origin.Compare(b.Origin), cmp.Compare(a.Message, b.Message))
	})))
}

func (ms Mistakes) Error() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		lines[i] = m.Origin.String() + ": " + m.Message
	}
	return strings.Join(lines, "\n")
}
