package bisect

import (
	"math/bits"
	"slices"
)

// A sieve finds a smallest subset of which something holds.
type sieve[T comparable] struct {
	// holds is asked about subsets, whose items keep their order. The suspects
	// are the items among which the next member of the answer lies.
	holds func(subset, suspects []T) (bool, error)
	// group, if not nil, names the run of items that an item belongs to.
	group func(T) string
}

// smallest returns a subset that holds, from which no item can be taken. The
// caller knows that items holds, and that items[:cleared] does not.
//
// It asks about prefixes, so that two trials in a row differ in few packages.
func (s sieve[T]) smallest(items []T, cleared int) ([]T, error) {
	var found []T
	for lo, hi := cleared, len(items); ; lo, hi = 0, lo {
		for hi-lo > 1 {
			mid := s.split(items, lo, hi)
			ok, err := s.holds(slices.Concat(items[:mid], found), items[lo:hi])
			if err != nil {
				return nil, err
			}
			if ok {
				hi = mid
			} else {
				lo = mid
			}
		}
		found = slices.Concat(items[lo:hi], found)
		if lo == 0 {
			return s.prune(found)
		}
		if enough, err := s.holds(found, found[:1]); err != nil {
			return nil, err
		} else if enough {
			return s.prune(found)
		}
		// Another item is needed. Asking an old question again first lets the
		// caller notice answers that change, which would lead on from item to item.
		if _, err := s.holds(slices.Concat(items[:lo], found), items[:lo]); err != nil {
			return nil, err
		}
	}
}

// prune takes out the items that the rest can do without. There are some only
// when a subset can hold although a larger one does not.
func (s sieve[T]) prune(found []T) ([]T, error) {
	for i := 0; i < len(found) && len(found) > 1; i++ {
		rest := without(found, found[i:i+1])
		if ok, err := s.holds(rest, found[i:i+1]); err != nil {
			return nil, err
		} else if ok {
			return s.prune(rest)
		}
	}
	return found, nil
}

// split returns where to cut items[lo:hi]. It cuts between two groups where
// that takes no more halvings, since a package cut in two must be recompiled.
func (s sieve[T]) split(items []T, lo, hi int) int {
	mid := (lo + hi) / 2
	if s.group == nil {
		return mid
	}
	most := 1 << (halvings(hi-lo) - 1)
	for distance := range hi - lo {
		for _, cut := range []int{mid - distance, mid + distance} {
			if cut > lo && cut < hi && max(cut-lo, hi-cut) <= most && s.group(items[cut-1]) != s.group(items[cut]) {
				return cut
			}
		}
	}
	return mid
}

// halvings returns how many questions it takes to pick one item out of n.
func halvings(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func without[T comparable](items, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(unwanted, item) })
}
