// Invoice adds up order lines such as "3x250", with tax.
package main

import (
	"fmt"
	"os"

	"example.com/invoice/money"
	"example.com/invoice/parse"
)

func main() {
	total := 0
	for _, line := range append([]string{"3x250"}, os.Args[1:]...) {
		count, price := parse.Line(line)
		total += money.Gross(money.Net(count, price))
	}
	fmt.Println("total:", total)
}
