// Generic instantiates a function of another package twice.
package main

import (
	"fmt"

	"example.com/generic/stats"
)

func main() {
	fmt.Println(stats.Sum([]int{1, 2, 3}), stats.Sum([]float64{0.5, 0.25}))
}
