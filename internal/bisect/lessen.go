package bisect

import "slices"

// lessen replaces each culprit's change with the least one that does as much.
func (s *session) lessen() error {
	for i, culprit := range s.answer.Culprits {
		if culprit.Optimize {
			continue
		}
		f := culprit.Function
		with := func(c Change) []Change {
			changes := slices.Clone(s.answer.Culprits)
			c.Function = f
			changes[i] = c
			return changes
		}
		for _, attempt := range []func() ([]Change, error){
			func() ([]Change, error) {
				return lesser(s, []bool{true}, "not inlining "+f.Symbol, func([]bool) []Change { return with(Change{NoInline: true}) })
			},
			func() ([]Change, error) {
				return lesser(s, s.Callees(f), "not inlining into "+f.Symbol, func(callees []*Function) []Change { return with(Change{KeepCalls: callees}) })
			},
			func() ([]Change, error) {
				return lesser(s, s.Passes, "turning passes off in "+f.Symbol, func(passes []string) []Change { return with(Change{Disable: passes}) })
			},
		} {
			changes, err := attempt()
			if err != nil {
				return err
			}
			if changes != nil {
				s.answer.Culprits = changes
				break
			}
		}
	}
	return nil
}

// lesser returns the changes for the fewest items that turn the outcome round,
// if they do so for as many trials as it took to confirm the culprits.
func lesser[T comparable](s *session, items []T, doing string, changes func([]T) []Change) ([]Change, error) {
	found, err := least(s, items, changes, doing)
	if err != nil || found == nil {
		return nil, err
	}
	for left := s.rounds - 1; left >= 0; left-- {
		if e, _, err := s.run(changes(found), "confirming the least change", left); err != nil || e != flipped {
			return nil, err
		}
	}
	return changes(found), nil
}
