// Package shapes holds the functions. The comments mark lines for the tests.
// A call stands before each return, or even -N would return from a register and miss a set.
package shapes

type point struct{ x, y int }

func double(n int) int { return 2 * n }

// Plain is a function.
func Plain(n int, label string) int {
	size := len(label) // plain
	corner := point{n, size}
	total := 0
	for i := range n {
		step := double(i) + corner.y
		total += step
	}
	unused := total - size
	_ = unused
	println() // plain result
	return total
}

// An Account has a method.
type Account struct{ Balance int }

// Deposit is a method.
func (a *Account) Deposit(amount, fee int) int {
	net := amount - fee // method
	before := a.Balance
	a.Balance = before + net
	after := a.Balance
	println() // method result
	return after
}

// Closure holds a closure.
func Closure(base int) int {
	calls := 0
	scale := func(factor int) int {
		calls++ // closure
		product := base * factor
		sum := product + calls
		println() // closure result
		return sum
	}
	return scale(5)
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

// Loop holds a range-over-func body.
func Loop(n int) int {
	sum := 0
	for v := range upTo(n) {
		square := v * v // loop
		shifted := square + n
		if v == n-1 {
			println() // loop result
			return shifted
		}
		sum += shifted
	}
	return sum
}
