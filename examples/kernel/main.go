// Kernel runs one step of a mixing function many times.
package main

import (
	"fmt"

	"example.com/kernel/kernel"
)

//go:noinline
func drive(key *kernel.Key, rounds int) uint64 {
	var state uint64
	for range rounds {
		state = kernel.Step(key, state)
	}
	return state
}

func main() {
	fmt.Printf("%#x\n", drive(&kernel.Key{Multiplier: 0x9e3779b97f4a7c15, Increment: 1}, 1000))
}
