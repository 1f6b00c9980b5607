// Package stats holds a generic function that it never instantiates.
package stats

// Sum adds up values.
func Sum[T int | float64](values []T) T {
	var total T
	for _, v := range values {
		total += v
	}
	return total
}
