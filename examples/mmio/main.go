// Mmio reads 64-bit values from a device that allows only 32-bit accesses.
package main

import "fmt"

// A register is two words, the low one first.
type register [2]uint32

// device stands in for memory that a driver would map.
var device = struct{ counter, clock, status register }{
	counter: register{1, 2},
	clock:   register{3, 4},
	status:  register{5, 6},
}

func readCounter(r *register) uint64 { return uint64(r[0]) | uint64(r[1])<<32 }

func readClock(r *register) uint64 { return uint64(r[0]) | uint64(r[1])<<32 }

func readStatus(r *register) uint64 { return uint64(load32(r, 0)) | uint64(load32(r, 1))<<32 }

func load32(r *register, word int) uint32 { return r[word] }

var readers = []struct {
	name string
	read func(*register) uint64
	from *register
}{
	{"counter", readCounter, &device.counter},
	{"clock", readClock, &device.clock},
	{"status", readStatus, &device.status},
}

func main() {
	for _, r := range readers {
		fmt.Printf("%s %#x, low word %d\n", r.name, r.read(r.from), load32(r.from, 0))
	}
}
