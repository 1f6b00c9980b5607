// Package seq has generic functions, in a file that shares its name with one of package list.
package seq

import (
	"iter"

	"example.com/generic/list"
)

func Map[A, B any](in iter.Seq[A], f func(A) B) iter.Seq[B] {
	return func(yield func(B) bool) {
		for a := range in {
			if !yield(f(a)) {
				return
			}
		}
	}
}

func Fold[A, B any](in iter.Seq[A], total B, f func(B, A) B) B {
	for a := range in {
		total = f(total, a)
	}
	return total
}

func Add[T int | float64 | string](a, b T) T { return a + b }

func Depth[T any](l *list.List[T], n int) int {
	if n == 0 {
		return l.Len()
	}
	return Depth(l, n-1)
}

func Total(l *list.List[int]) int { return Fold(l.All(), l.Last(), Add) }
