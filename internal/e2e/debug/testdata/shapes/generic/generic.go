// Package generic is compiled in its importer.
package generic

// Largest returns the largest of the values and the floor.
func Largest[T ~int | ~string](values []T, floor T) T {
	best := floor // generic
	rises := 0
	for i, v := range values {
		if v > best {
			best = v
			rises += i
		}
	}
	unused := rises * 2
	_ = unused
	println() // generic result
	return best
}
