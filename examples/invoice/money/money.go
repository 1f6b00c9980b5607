// Package money computes in cents.
package money

// Net returns the price of several items.
func Net(count, price int) int { return count * price }

// Gross adds a fifth for tax.
func Gross(net int) int { return net + net/5 }
