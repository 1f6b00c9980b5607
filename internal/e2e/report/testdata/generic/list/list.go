// Package list has generic types.
package list

import (
	"cmp"
	"iter"
	"slices"
	"sync"
)

type Pair[K, V any] struct {
	Key   K `json:"k: [ (,"`
	Value V
}

func (p Pair[K, V]) Swap() Pair[V, K] { return Pair[V, K]{p.Value, p.Key} }

type List[T any] struct {
	mu    sync.Mutex
	items []T
}

func Of[T any](items ...T) *List[T] { return &List[T]{items: items} }

func (l *List[T]) Len() int   { return len(l.items) }
func (l *List[T]) At(i int) T { return l.items[i] }
func (l *List[T]) Last() T    { return l.At(l.Len() - 1) }

func (l *List[T]) Push(v T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, v)
}

func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range l.Len() {
			if !yield(l.At(i)) {
				return
			}
		}
	}
}

func Sorted[K cmp.Ordered, V any](m map[K]V) []Pair[K, V] {
	var pairs []Pair[K, V]
	for k, v := range m {
		pairs = append(pairs, Pair[K, V]{k, v})
	}
	slices.SortFunc(pairs, func(a, b Pair[K, V]) int { return cmp.Compare(a.Key, b.Key) })
	return pairs
}
