package bisect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/bits"
)

// An effect is how a trial compares with the baseline.
type effect int

const (
	same effect = iota
	// flipped is a pass where the baseline fails, or the failure where it passes.
	flipped
	// spoiled is a trial that failed in another way, and so tells nothing.
	spoiled
)

var errFlaky = errors.New("one build gave two outcomes")

// A session is one run of a Search.
type session struct {
	Search
	ctx    context.Context
	answer Answer
	// seen holds the first symptom of each distinct build.
	seen map[[sha256.Size]byte]Symptom
	// lenient lets a run that failed without a match count as a pass.
	lenient bool
	// rounds is how many trials in a row it takes to believe an outcome.
	rounds int
}

// run makes one trial, and reports whether it agrees with the same build's first.
func (s *session) run(changes []Change, doing string, left int) (e effect, steady bool, err error) {
	result, err := s.Trial(s.ctx, changes)
	// What an interruption did to the program is no result.
	if err := errors.Join(s.ctx.Err(), err); err != nil {
		return 0, false, err
	}
	if len(s.seen) == 0 {
		s.answer.Baseline = result
	}
	id := fingerprint(changes)
	_, again := s.seen[id]
	if !again {
		s.seen[id] = result.Symptom
	}
	s.Progress(Step{Doing: doing, Left: left, Again: again, Symptom: result.Symptom})
	switch result.Symptom {
	case Failed, TimedOut, CompilerFailed:
		if s.answer.Failure.Symptom == Passed {
			s.answer.Failure = result
		}
	}
	if result.Symptom != Passed && result.Symptom != s.answer.Failure.Symptom {
		s.answer.Unrelated = result
	}
	e = s.effectOf(result.Symptom)
	steady = e == s.effectOf(s.seen[id])
	s.answer.Flaky = s.answer.Flaky || !steady
	return e, steady, nil
}

// try is run for a question that needs one answer.
func (s *session) try(changes []Change, doing string, left int) (effect, error) {
	e, steady, err := s.run(changes, doing, left)
	if err == nil && !steady {
		err = errFlaky
	}
	return e, err
}

func (s *session) isFailure(symptom Symptom) bool {
	return symptom != Passed && symptom == s.answer.Failure.Symptom
}

func (s *session) effectOf(symptom Symptom) effect {
	failed := s.isFailure(symptom)
	passed := symptom == Passed || s.lenient && symptom == Mismatched ||
		// Whatever the program goes on to do, the compiler got through it.
		s.isFailure(CompilerFailed) && symptom != Untried
	switch {
	case !failed && !passed:
		return spoiled
	case failed == s.isFailure(s.answer.Baseline.Symptom):
		return same
	}
	return flipped
}

func fingerprint(changes []Change) [sha256.Size]byte {
	h := sha256.New()
	for _, c := range changes {
		fmt.Fprintf(h, "%p %t %t %t %q", c.Function, c.Unoptimize, c.Optimize, c.NoInline, c.Disable)
		for _, callee := range c.KeepCalls {
			fmt.Fprintf(h, " %p", callee)
		}
		fmt.Fprintln(h)
	}
	return [sha256.Size]byte(h.Sum(nil))
}

const (
	// A failure that comes every time reaches these odds in leastRounds.
	oddsAgainstChance = 3000
	leastRounds       = 7
	mostRounds        = 30
)

// confirm repeats two builds until chance cannot explain their difference: the
// one must never show the failure, and the other must show it often enough.
func (s *session) confirm(with, without []Change, doing string) (bool, error) {
	builds, wanted := [2][]Change{with, without}, [2]effect{flipped, same}
	failing := 0
	if s.isFailure(s.answer.Baseline.Symptom) {
		failing = 1
	}
	failures := 0
	for n := range 2 * mostRounds {
		// The Thue-Morse order runs each build once a round and has no period, so a
		// program that fails on every second or third run cannot keep step with it.
		side := bits.OnesCount(uint(n)) % 2
		e, _, err := s.run(builds[side], doing, max(2*leastRounds-n-1, 0))
		switch {
		case err != nil:
			return false, err
		case side != failing && e != wanted[side]:
			s.answer.Flaky = true
			return false, nil
		case side == failing && e == wanted[side]:
			failures++
		}
		if rounds := (n + 1) / 2; n%2 == 1 && oddsOfOneSide(failures, rounds) >= oddsAgainstChance {
			s.rounds = max(s.rounds, rounds)
			return true, nil
		}
	}
	return false, nil
}

// oddsOfOneSide returns the odds against all the failures falling on a given one
// of two builds that are alike and ran as often: Fisher's exact test.
func oddsOfOneSide(failures, rounds int) float64 {
	odds := 1.0
	for i := range failures {
		odds *= float64(2*rounds-i) / float64(rounds-i)
	}
	return odds
}
