package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// A world is a made-up program, drawn from a seed.
type world struct {
	*rand.Rand
	functions []*Function
	trials    [][]Change
}

// forSeeds runs a property on programs of up to about 2,000 functions in three tiers.
func forSeeds(t *testing.T, seeds int, property func(t *testing.T, w *world)) {
	for seed := range uint64(seeds) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 1))}
		for tier := range StandardLibrary + 1 {
			for p := range w.IntN(6) + 1 - int(tier)%2 {
				pkg := fmt.Sprintf("t%dp%d", tier, p)
				for f := range 2 + w.IntN(1<<w.IntN(8)) {
					w.functions = append(w.functions, &Function{Package: pkg, Symbol: fmt.Sprintf("%s.f%d", pkg, f), Tier: tier})
				}
			}
		}
		property(t, w)
		if t.Failed() {
			t.Fatalf("seed %d, %d functions", seed, len(w.functions))
		}
	}
}

// pick returns n different functions, in the search's order.
func (w *world) pick(n int) []*Function {
	indexes := w.Perm(len(w.functions))[:n]
	slices.Sort(indexes)
	var picked []*Function
	for _, i := range indexes {
		picked = append(picked, w.functions[i])
	}
	return picked
}

// A build is the changes of one trial.
type build []Change

func (b build) of(f *Function) Change {
	if i := slices.IndexFunc(b, func(c Change) bool { return c.Function == f }); i >= 0 {
		return b[i]
	}
	return Change{}
}

func (b build) off(f *Function) bool { return b.of(f).Unoptimize }

func failsIf(condition bool) Symptom {
	if condition {
		return Failed
	}
	return Passed
}

func (w *world) search(behave func(build) Symptom) Search {
	return Search{
		Functions: w.functions,
		Callees:   func(*Function) []*Function { return w.functions },
		Passes:    []string{"slice", "fma", "prove", "dse", "memcombine"},
		Progress:  func(Step) {},
		Trial: func(_ context.Context, changes []Change) (Result, error) {
			w.trials = append(w.trials, changes)
			return Result{Symptom: behave(changes)}, nil
		},
	}
}

func (w *world) run(t *testing.T, behave func(build) Symptom) *Answer {
	answer, err := w.search(behave).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func blamed(a *Answer) []*Function {
	var functions []*Function
	for _, c := range a.Culprits {
		functions = append(functions, c.Function)
	}
	return functions
}

func expect(t *testing.T, a *Answer, status Status, culprits ...*Function) {
	t.Helper()
	if a.Status != status || !slices.Equal(blamed(a), culprits) {
		t.Errorf("got %s %v, want %s %v", a.Status, Symbols(blamed(a)), status, Symbols(culprits))
	}
}

func TestOneCulprit(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, w *world) {
		culprit, inverted := w.pick(1)[0], w.IntN(2) == 0
		a := w.run(t, func(b build) Symptom { return failsIf(b.off(culprit) == inverted) })
		expect(t, a, Found, culprit)
		if a.Inverted() != inverted || a.Partners != nil || a.Flaky {
			t.Errorf("inverted is %t, got %+v", inverted, a)
		}

		// Count the builds here too, up to the first that has the culprit alone.
		named := slices.IndexFunc(w.trials, func(b []Change) bool { return len(b) == 1 && b[0].Function == culprit })
		if limit := math.Log2(float64(len(w.functions))) + 6; float64(a.Trials) > limit || a.Trials != named+1 {
			t.Errorf("reported %d builds and made %d, limit %.1f", a.Trials, named+1, limit)
		}
		for _, b := range w.trials {
			if len(b) > 0 && b[len(b)-1].Function.Tier > culprit.Tier {
				t.Fatalf("a trial changed a tier beyond %v", culprit.Tier)
			}
		}
	})
}

func TestHalvingKeepsPackagesWhole(t *testing.T) {
	w := &world{}
	for p, size := range []int{20, 25, 14, 16} {
		for range size {
			w.functions = append(w.functions, &Function{Package: fmt.Sprint(p)})
		}
	}
	culprit := w.functions[50]
	a := w.run(t, func(b build) Symptom { return failsIf(!b.off(culprit)) })
	for _, b := range w.trials[1:a.Trials] {
		if last := b[len(b)-1].Function; last.Package != culprit.Package && !slices.Contains([]int{20, 45, 75}, len(b)) {
			t.Errorf("a trial cut package %s in two", last.Package)
		}
	}
}

func TestCulpritsThatMustAllChange(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, w *world) {
		culprits, inverted := w.pick(2+w.IntN(2)), w.IntN(2) == 0
		a := w.run(t, func(b build) Symptom {
			allOff := !slices.ContainsFunc(culprits, func(f *Function) bool { return !b.off(f) })
			return failsIf(allOff == inverted)
		})
		expect(t, a, Found, culprits...)
	})
}

func TestTwoThatFailOnlyWhenBothAreOptimized(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, w *world) {
		pair := w.pick(2)
		a := w.run(t, func(b build) Symptom { return failsIf(!b.off(pair[0]) && !b.off(pair[1])) })
		expect(t, a, Found, pair[0])
		if pair[0].Tier == pair[1].Tier && !slices.Equal(a.Partners, pair[1:]) {
			t.Errorf("partners are %v, want %s", Symbols(a.Partners), pair[1].Symbol)
		}
	})
}

func TestExtremesThatAgree(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, w *world) {
		for symptom, status := range map[Symptom]Status{Failed: AlwaysFails, Passed: NeverFails, Mismatched: NeverFails, Untried: Inconclusive} {
			a := w.run(t, func(build) Symptom { return symptom })
			expect(t, a, status)
			if last := w.trials[len(w.trials)-1]; a.Trials > 4 || symptom != Untried && len(last) != len(w.functions) {
				t.Errorf("%d builds, the last with %d changes", a.Trials, len(last))
			}
		}
	})
}

func TestFailureThatThePolicyBringsOn(t *testing.T) {
	forSeeds(t, 50, func(t *testing.T, w *world) {
		ruled := w.pick(3)
		for _, f := range ruled {
			f.Unoptimized = true
		}
		culprit := ruled[w.IntN(3)]
		a := w.run(t, func(b build) Symptom { return failsIf(!b.of(culprit).Optimize) })
		expect(t, a, Found, culprit)
		if !a.Inverted() {
			t.Error("not inverted")
		}
	})
}

func TestTrialsThatFailInAnotherWay(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, w *world) {
		picked := w.pick(3)
		w.Shuffle(3, reflect.Swapper(picked))
		culprit, spoilers := picked[0], picked[1:]
		other := []Symptom{Untried, Mismatched, TimedOut, CompilerFailed}[w.IntN(4)]
		curable := w.IntN(3) > 0 || other == Mismatched
		a := w.run(t, func(b build) Symptom {
			if slices.ContainsFunc(spoilers, b.off) {
				return other
			}
			return failsIf(!curable || !b.off(culprit))
		})
		if curable {
			expect(t, a, Found, culprit)
		} else {
			expect(t, a, Inconclusive)
		}
		if extra := without(a.Skipped, spoilers); len(extra) > 0 {
			t.Errorf("skipped %v", Symbols(extra))
		}
	})
}

func TestFailureBesideOneThatStays(t *testing.T) {
	forSeeds(t, 50, func(t *testing.T, w *world) {
		culprit := w.pick(1)[0]
		for _, symptoms := range [][2]Symptom{{Failed, Mismatched}, {Mismatched, Failed}, {CompilerFailed, Failed}} {
			expect(t, w.run(t, func(b build) Symptom {
				if b.off(culprit) {
					return symptoms[1]
				}
				return symptoms[0]
			}), Found, culprit)
		}
	})
}

func TestFlakyCulprit(t *testing.T) {
	// The rates are those of a whole trial, which more runs to a trial raise.
	for _, tt := range []struct {
		rate       float64
		leastFound int
	}{{0.2, 0}, {0.5, 0}, {0.8, 20}, {0.99, 135}} {
		found := 0
		forSeeds(t, 150, func(t *testing.T, w *world) {
			culprit, inverted := w.pick(1)[0], w.IntN(2) == 0
			a := w.run(t, func(b build) Symptom { return failsIf(b.off(culprit) == inverted && w.Float64() < tt.rate) })
			if a.Status == Found {
				found++
				expect(t, a, Found, culprit)
			} else {
				expect(t, a, a.Status)
			}
			if a.Partners != nil || len(w.trials) > 200 {
				t.Errorf("partners %v after %d trials", Symbols(a.Partners), len(w.trials))
			}
		})
		if found < tt.leastFound {
			t.Errorf("at rate %v, %d of 150 searches found the culprit, want %d", tt.rate, found, tt.leastFound)
		}
	}
}

func TestFailureThatOptimizationDoesNotDecide(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, w *world) {
		rate, period, phase := w.Float64(), 2+w.IntN(5), w.IntN(6)
		for _, fails := range []func() bool{
			func() bool { return w.Float64() < rate },
			func() bool { return (len(w.trials)+phase)%period == 0 },
			func() bool { return len(w.trials) <= period },
		} {
			w.trials = nil
			if a := w.run(t, func(build) Symptom { return failsIf(fails()) }); a.Culprits != nil {
				t.Errorf("blamed %v", Symbols(blamed(a)))
			}
		}
	})
}

func TestLeastChange(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, w *world) {
		pair := w.pick(2)
		f, callee := pair[0], pair[1]
		for _, tt := range []struct {
			cures func(Change) bool
			want  Change
		}{
			{func(c Change) bool { return c.NoInline || c.KeepCalls != nil || c.Disable != nil }, Change{NoInline: true}},
			{func(c Change) bool { return slices.Contains(c.KeepCalls, callee) || slices.Contains(c.Disable, "fma") }, Change{KeepCalls: pair[1:]}},
			{func(c Change) bool { return slices.Contains(c.Disable, "dse") }, Change{Disable: []string{"dse"}}},
			{func(Change) bool { return false }, Change{Unoptimize: true}},
		} {
			a := w.run(t, func(b build) Symptom { return failsIf(!b.off(f) && !tt.cures(b.of(f))) })
			tt.want.Function = f
			if !reflect.DeepEqual(a.Culprits, []Change{tt.want}) {
				t.Errorf("got %+v, want %+v", a.Culprits, tt.want)
			}
		}
	})
}

func TestInterruption(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, w *world) {
		culprit, after := w.pick(1)[0], 1+w.IntN(20)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		a, err := w.search(func(b build) Symptom {
			if len(w.trials) == after {
				cancel()
				return Failed
			}
			return failsIf(!b.off(culprit))
		}).Run(ctx)
		if err != nil || a.Status != Interrupted || len(w.trials) != after {
			t.Fatalf("got %+v, %v after %d trials", a, err, len(w.trials))
		}
		if known := slices.Concat(a.Suspects, blamed(a)); (after > 5 || known != nil) && !slices.Contains(known, culprit) {
			t.Errorf("after %d trials, %s is not among %v", after, culprit.Symbol, Symbols(known))
		}
	})
}

func TestTrialErrorEndsTheSearch(t *testing.T) {
	broken := errors.New("no compiler")
	search := (&world{}).search(nil)
	search.Trial = func(context.Context, []Change) (Result, error) { return Result{}, broken }
	if _, err := search.Run(t.Context()); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
