package bisect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
)

// mostSkipped bounds the hunt for functions that spoil a trial.
const mostSkipped = 8

// Run searches. If ctx ends first, the answer holds what was known by then.
func (search Search) Run(ctx context.Context) (*Answer, error) {
	s := &session{Search: search, ctx: ctx, seen: map[[sha256.Size]byte]Symptom{}}
	status, err := s.solve()
	switch {
	case ctx.Err() != nil:
		status = Interrupted
	case errors.Is(err, errFlaky):
		status = Inconclusive
	case err != nil:
		return nil, err
	}
	s.answer.Status = status
	if status != Interrupted {
		s.answer.Suspects = nil
	}
	if len(s.answer.Culprits) == 0 {
		s.answer.Trials = len(s.seen)
	}
	return &s.answer, nil
}

func (s *session) solve() (Status, error) {
	if _, err := s.try(nil, "nothing changed", halvings(len(s.Functions))+2); err != nil {
		return "", err
	}
	if s.answer.Baseline.Symptom == Untried {
		return Inconclusive, nil
	}
	s.lenient = s.answer.Baseline.Symptom == Mismatched

	culprits, scope, err := s.locate()
	if err == nil && culprits == nil && !s.lenient && s.answer.Unrelated.Symptom == Mismatched {
		// No change makes it pass outright, so settle for the failure going away.
		s.lenient, s.answer.Skipped = true, nil
		culprits, scope, err = s.locate()
	}
	switch {
	case err != nil:
		return "", err
	case culprits == nil && len(s.answer.Skipped) > 0:
		return Inconclusive, nil
	case culprits == nil && s.isFailure(s.answer.Baseline.Symptom):
		return AlwaysFails, nil
	case culprits == nil:
		return NeverFails, nil
	}

	s.answer.Suspects = culprits
	if ok, err := s.confirmEach(culprits); err != nil || !ok {
		return Inconclusive, err
	}
	s.answer.Culprits, s.answer.Suspects, s.answer.Trials = toggle(culprits), nil, len(s.seen)

	if err := s.findPartners(without(scope, culprits)); err != nil {
		return "", err
	}
	return Found, s.lessen()
}

// toggle returns the changes that reverse the optimization of the functions.
func toggle(functions []*Function) []Change {
	changes := make([]Change, len(functions))
	for i, f := range functions {
		changes[i] = Change{Function: f, Unoptimize: !f.Unoptimized, Optimize: f.Unoptimized}
	}
	return changes
}

// locate returns the culprits, unconfirmed, and the functions that it found them among.
func (s *session) locate() (culprits, scope []*Function, err error) {
	var optimized, unoptimized []*Function
	for _, f := range s.Functions {
		if f.Unoptimized {
			unoptimized = append(unoptimized, f)
		} else {
			optimized = append(optimized, f)
		}
	}
	culprits, scope, err = s.widen(optimized, "unoptimized")
	if err == nil && culprits == nil && s.isFailure(s.answer.Baseline.Symptom) {
		// The policy itself may be what brings the failure on.
		return s.widen(unoptimized, "optimized despite the policy")
	}
	return culprits, scope, err
}

// A spoiler is the error for functions whose trial failed in another way.
type spoiler []*Function

func (spoiler) Error() string { return "a trial failed in another way" }

// widen searches the functions, and starts again without each one that spoils a trial.
func (s *session) widen(functions []*Function, state string) (culprits, scope []*Function, err error) {
	for len(s.answer.Skipped) < mostSkipped {
		culprits, scope, err = s.searchTiers(without(functions, s.answer.Skipped), state)
		var spoiling spoiler
		if !errors.As(err, &spoiling) {
			return culprits, scope, err
		}
		s.answer.Suspects = nil
		skip, err := byPackage(func(subset, suspects []*Function) (bool, error) {
			e, err := s.try(toggle(subset), "finding what fails in another way", halvings(len(suspects)))
			return e == spoiled, err
		}).smallest(spoiling, 0)
		if err != nil {
			return nil, nil, err
		}
		s.answer.Skipped = append(s.answer.Skipped, skip[0])
	}
	return nil, nil, nil
}

// searchTiers changes one more tier at a time until the outcome turns round, and
// then halves that tier. Most searches thus never rebuild the standard library.
func (s *session) searchTiers(functions []*Function, state string) (culprits, scope []*Function, err error) {
	flips := func(subset []*Function, doing string, left int) (bool, error) {
		e, err := s.try(toggle(subset), doing, left)
		if err == nil && e == spoiled {
			err = spoiler(subset)
		}
		return e == flipped, err
	}
	for start, end := 0, 0; end < len(functions); start = end {
		tier := functions[start].Tier
		for end < len(functions) && functions[end].Tier == tier {
			end++
		}
		scope = functions[:end]
		if ok, err := flips(scope, fmt.Sprint(tier, " ", state), halvings(end-start)+1); err != nil {
			return nil, nil, err
		} else if !ok {
			continue
		}
		culprits, err = byPackage(func(subset, suspects []*Function) (bool, error) {
			s.answer.Suspects = suspects
			return flips(subset, describe(suspects), halvings(len(suspects)))
		}).smallest(scope, start)
		return culprits, scope, err
	}
	return nil, nil, nil
}

func describe(suspects []*Function) string {
	if len(suspects) == 1 {
		return "suspecting " + suspects[0].Symbol
	}
	return fmt.Sprintf("%d suspects", len(suspects))
}

func byPackage(holds func(subset, suspects []*Function) (bool, error)) sieve[*Function] {
	return sieve[*Function]{holds: holds, group: func(f *Function) string { return f.Package }}
}

// confirmEach reports whether each of the functions makes the difference, given the others.
func (s *session) confirmEach(functions []*Function) (bool, error) {
	for i, f := range functions {
		others := slices.Delete(toggle(functions), i, i+1)
		if ok, err := s.confirm(toggle(functions), others, "confirming "+f.Symbol); err != nil || !ok {
			return false, err
		}
	}
	return true, nil
}

// findPartners looks at the answer from the other side: with the culprits alone
// as they were, the outcome is the baseline's, unless they need a partner for it.
func (s *session) findPartners(others []*Function) error {
	partners, err := least(s, others, toggle, "the other functions")
	if err != nil || partners == nil {
		return err
	}
	ok, err := s.confirmEach(partners)
	if ok {
		s.answer.Partners = partners
	}
	return err
}

// least returns a smallest subset of the items whose changes turn the outcome
// round, or nil if all of them together do not, or do not every time.
func least[T comparable](s *session, items []T, changes func([]T) []Change, doing string) ([]T, error) {
	if len(items) == 0 {
		return nil, nil
	}
	flips := func(subset, suspects []T) (bool, error) {
		e, err := s.try(changes(subset), doing, halvings(len(suspects)))
		return e == flipped, err
	}
	var found []T
	ok, err := flips(items, nil)
	if ok && err == nil {
		found, err = sieve[T]{holds: flips}.smallest(items, 0)
	}
	if errors.Is(err, errFlaky) {
		return nil, nil
	}
	return found, err
}
