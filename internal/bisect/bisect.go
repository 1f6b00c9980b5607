// Package bisect finds the fewest functions whose optimization decides a
// failure, and the least change to each that makes the difference.
//
// It builds and runs nothing itself: the caller passes in a Trial.
package bisect

import "context"

// A Tier is a part of the program. The search widens one tier at a time.
type Tier int

// The tiers, in the order in which they are searched.
const (
	MainModules Tier = iota
	Dependencies
	StandardLibrary
)

func (t Tier) String() string {
	return [...]string{"the main modules", "the dependencies", "the standard library"}[t]
}

// A Function is a candidate for the blame.
type Function struct {
	// Package is an import path, and Name is "F" or "T.M".
	Package, Name string
	// Symbol is the name as a stack trace spells it.
	Symbol string
	Tier   Tier
	// Unoptimized is true when the policy already turns its optimization off.
	Unoptimized bool
}

// A Change is what a trial does to one function, on top of the policy. It sets
// one of the fields after Function.
type Change struct {
	Function *Function
	// Unoptimize and Optimize are the two values of the optimize setting.
	Unoptimize, Optimize bool
	// NoInline keeps the function out of its callers.
	NoInline bool
	// KeepCalls keeps these callees out of the function.
	KeepCalls []*Function
	// Disable turns these passes off.
	Disable []string
}

// A Symptom is the way in which a trial ended.
type Symptom int

// The symptoms. The first of Failed, TimedOut and CompilerFailed that a search
// meets is the failure; the other two then count as failing in another way.
const (
	Passed Symptom = iota
	Failed
	TimedOut
	CompilerFailed
	// Mismatched is a run that failed without the output that marks the failure.
	Mismatched
	// Untried is a program that could not be built or checked, for a reason that is not being looked for.
	Untried
)

func (s Symptom) String() string {
	return [...]string{"passes", "fails", "times out", "fails to compile", "fails without a match", "cannot be tried"}[s]
}

// A Result is what a trial showed.
type Result struct {
	Symptom Symptom
	Output  string
}

// A Trial builds the program with the changes and tries it. An error ends the search.
type Trial func(ctx context.Context, changes []Change) (Result, error)

// A Search is a question to answer by trials.
type Search struct {
	// Functions is ordered by tier, with each package's functions together.
	Functions []*Function
	// Callees returns the functions that might be inlined into f.
	Callees func(f *Function) []*Function
	// Passes holds the passes that can be turned off, the likeliest first.
	Passes []string
	Trial  Trial
	// Progress is called after each trial.
	Progress func(Step)
}

// A Step tells of one trial.
type Step struct {
	// Doing says what the trial was for.
	Doing string
	// Left is how many more trials that takes, if they hold no surprise.
	Left int
	// Again is true if an earlier trial had the same build.
	Again   bool
	Symptom Symptom
}

// A Status is the kind of answer that a search came to.
type Status string

// The statuses. Only Found blames a function.
const (
	Found        Status = "found"
	AlwaysFails  Status = "always-fails"
	NeverFails   Status = "never-fails"
	Inconclusive Status = "inconclusive"
	Interrupted  Status = "interrupted"
)

// An Answer is what a search found out.
type Answer struct {
	Status Status
	// Culprits holds the functions that decide the failure, none of which can be
	// left out, each with the least change that turns the outcome round. After an
	// interruption it holds those that were confirmed.
	Culprits []Change
	// Partners holds other functions that decide the failure just as well: it
	// takes them and the culprits together.
	Partners []*Function
	// Suspects is where an interrupted search was looking.
	Suspects []*Function
	// Skipped holds the functions that were left alone, because changing them
	// makes the trial fail in another way.
	Skipped []*Function

	// Baseline is the result with nothing changed, and Failure the first result
	// that showed the failure.
	Baseline, Failure Result
	// Unrelated is the last result that failed in another way.
	Unrelated Result
	// Flaky is true when one build gave two different outcomes.
	Flaky bool
	// Trials counts the distinct builds up to naming the culprits.
	Trials int
}

// Inverted reports whether the failure comes from a lack of optimization.
func (a *Answer) Inverted() bool {
	return len(a.Culprits) > 0 && (a.Culprits[0].Optimize || a.Baseline.Symptom != a.Failure.Symptom)
}

// Symbols returns the names of the functions.
func Symbols(functions []*Function) []string {
	symbols := make([]string, len(functions))
	for i, f := range functions {
		symbols[i] = f.Symbol
	}
	return symbols
}
