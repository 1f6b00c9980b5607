// Monkeypatch prices an order with a rate that its test replaces.
package main

import "fmt"

var percent = 20

func taxRate() int { return percent }

func withTax(cents int) int { return cents + cents*taxRate()/100 }

func main() {
	fmt.Println(withTax(1000))
}
