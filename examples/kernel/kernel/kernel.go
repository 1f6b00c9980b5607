// Package kernel holds the code under measurement.
package kernel

// A Key holds the constants of Step.
type Key struct{ Multiplier, Increment uint64 }

// Step mixes x eight times.
func Step(k *Key, x uint64) uint64 {
	x = (x^x>>31)*k.Multiplier + k.Increment
	x = (x^x>>29)*k.Multiplier + k.Increment
	x = (x^x>>27)*k.Multiplier + k.Increment
	x = (x^x>>23)*k.Multiplier + k.Increment
	x = (x^x>>19)*k.Multiplier + k.Increment
	x = (x^x>>17)*k.Multiplier + k.Increment
	x = (x^x>>13)*k.Multiplier + k.Increment
	x = (x^x>>11)*k.Multiplier + k.Increment
	return x
}
