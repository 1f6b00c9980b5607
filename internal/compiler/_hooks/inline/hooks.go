package inline

import (
	"math"
	"slices"

	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/logopt"
	"cmd/compile/internal/optbuild"
	"cmd/compile/internal/pgoir"
	"cmd/compile/internal/selection"
	"cmd/compile/internal/typecheck"
	"cmd/compile/internal/types"
	"cmd/internal/obj"
)

func InlineImpossible(fn *ir.Func) string {
	if optbuild.Treatment(fn).Sealed {
		return "marked noinline by optbuild"
	}
	return stock_InlineImpossible(fn)
}

// inCycle holds the functions that can reach themselves.
var inCycle = map[*ir.Func]bool{}

func CanInlineFuncs(funcs []*ir.Func, profile *pgoir.Profile) {
	if slices.ContainsFunc(funcs, isForced) {
		ir.VisitFuncsBottomUp(funcs, func(group []*ir.Func, recursive bool) {
			for _, fn := range group {
				inCycle[fn] = recursive
			}
		})
	}
	stock_CanInlineFuncs(funcs, profile)
}

// isForced reports whether fn is inlined whatever its cost. A wildcard skips
// recursive functions, or it would unroll every path through their cycle.
func isForced(fn *ir.Func) bool {
	force := optbuild.Treatment(fn).Force
	return force == selection.Must || force == selection.Try && !inCycle[fn]
}

func inlineBudget(fn *ir.Func, profile *pgoir.Profile, relaxed, verbose bool) int32 {
	if isForced(fn) {
		return math.MaxInt32 / 2 // some nodes add to the budget
	}
	return stock_inlineBudget(fn, profile, relaxed, verbose)
}

func CanInline(fn *ir.Func, profile *pgoir.Profile) {
	stock_CanInline(fn, profile)
	if !isForced(fn) {
		return
	}
	if fn.Inl == nil {
		if reason := InlineImpossible(fn); reason != "" {
			refuse(fn, fn, reason)
		}
	} else if fn.Inl.Cost > inlineMaxBudget {
		// Callers pay what the call cost them, so their own inlining is unchanged.
		fn.Inl.Cost = inlineExtraCallCost
	}
}

func (v *hairyVisitor) tooHairy(fn *ir.Func) bool {
	hairy := v.stock_tooHairy(fn)
	if hairy {
		refuse(fn, fn, v.reason)
	}
	return hairy
}

func inlineCostOK(n *ir.CallExpr, caller, callee *ir.Func, bigCaller, closureCalledOnce bool) (bool, int32, int32, bool) {
	ok, limit, score, hot := stock_inlineCostOK(n, caller, callee, bigCaller, closureCalledOnce)
	return ok || isForced(callee), limit, score, hot
}

// inlinedClosures holds the closures that may be in the inlining tree.
var inlinedClosures = map[*obj.LSym]bool{}

func canInlineCallExpr(caller *ir.Func, n *ir.CallExpr, callee *ir.Func, bigCaller, closureCalledOnce, log bool) (bool, int32, bool) {
	if staysCall(caller, callee) {
		if log && logopt.Enabled() {
			logopt.LogOpt(n.Pos(), "cannotInlineCall", "inline", ir.FuncName(caller), "kept as a call by optbuild")
		}
		return false, 0, false
	}
	if isForced(callee) && isNestedByCallback(n, callee) {
		// The check for recursion reads the inlining context from the position.
		pos := n.Pos()
		defer n.SetPos(pos)
		n.SetPos(base.Ctxt.PosTable.XPos(base.Ctxt.OutermostPos(pos)))
	}
	ok, score, hot := stock_canInlineCallExpr(caller, n, callee, bigCaller, closureCalledOnce, log)
	if ok && log && callee.ClosureParent != nil {
		inlinedClosures[callee.Linksym()] = true
	}
	return ok, score, hot
}

// staysCall reports whether the caller's treatment keeps a call to callee.
func staysCall(caller, callee *ir.Func) bool {
	t := optbuild.Treatment(caller)
	if len(t.KeepCalls) > 0 && callee.ClosureParent == nil && slices.Contains(t.KeepCalls, optbuild.Owner(callee)) {
		return true
	}
	return t.NoInlining && !isForced(callee)
}

// maxNesting stops a function that really recurs through a closure.
const maxNesting = 6

// isNestedByCallback reports whether a call lies in a closure that an inlined
// copy of its callee calls, as with nested loops over one iterator. The stock
// inliner takes that for recursion.
func isNestedByCallback(call *ir.CallExpr, callee *ir.Func) bool {
	tree := &base.Ctxt.InlTree
	copies, inClosure := 0, false
	for i := base.Ctxt.PosTable.Pos(call.Pos()).Base().InliningIndex(); i >= 0; i = tree.Parent(i) {
		switch sym := tree.InlinedFunction(i); {
		case sym == callee.Linksym():
			if !inClosure {
				return false
			}
			copies, inClosure = copies+1, false
		case inlinedClosures[sym]:
			inClosure = true
		}
	}
	return 0 < copies && copies < maxNesting
}

func TryInlineCall(caller *ir.Func, call *ir.CallExpr, bigCaller bool, profile *pgoir.Profile, closureCalledOnce bool) *ir.InlinedCallExpr {
	if inlined := stock_TryInlineCall(caller, call, bigCaller, profile, closureCalledOnce); inlined != nil {
		return inlined
	}
	// A callee with no Inl was refused where it is declared, or the user's -l covers it.
	callee := InlineCallTarget(caller, call, profile)
	if callee == nil || callee.Inl == nil || !isForced(callee) || staysCall(caller, callee) {
		return nil
	}
	switch pkg := callee.Sym().Pkg; {
	case !typecheck.HaveInlineBody(callee):
		refuse(call, callee, "its body does not reach package "+types.LocalPkg.Path)
	case base.Flag.Cfg.Instrumenting && types.IsNoInstrumentPkg(pkg),
		base.Flag.Race && types.IsNoRacePkg(pkg),
		base.Debug.Checkptr != 0 && types.IsRuntimePkg(pkg):
		refuse(call, callee, "its package is not inlined into instrumented code")
	default:
		refuse(call, callee, "it is recursive")
	}
	return nil
}

var refused = map[selection.Func]bool{}

// refuse fails the compilation if fn must be inlined. compiler.Refusals reads the line.
func refuse(at ir.Node, fn *ir.Func, reason string) {
	if optbuild.Treatment(fn).Force != selection.Must {
		return
	}
	if f := optbuild.Owner(fn); !refused[f] {
		refused[f] = true
		base.ErrorfAt(at.Pos(), 0, "optbuild: cannot always inline %s of package %s: %s", f.Name, f.Package, reason)
	}
}
