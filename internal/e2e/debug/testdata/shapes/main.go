// This program has one function of each shape that a debugger must cope with.
// It imports no standard package, so -N -l on its own packages is all of it.
package main

import (
	"example.com/app/generic"
	"example.com/app/shapes"
)

func main() {
	account := &shapes.Account{Balance: 100}
	println("plain", shapes.Plain(3, "abc"))
	println("method", account.Deposit(20, 2))
	println("closure", shapes.Closure(4))
	println("loop", shapes.Loop(3))
	println("generic", generic.Largest([]int{3, 9, 4}, 1))
}
