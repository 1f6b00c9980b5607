// Probes marks the start and end of each request for a tracer.
package main

import (
	"fmt"

	"example.com/probes/trace"
)

func main() {
	for id := range 3 {
		trace.ProbeStart(id)
		fmt.Println("request", id)
		trace.ProbeDone(id)
	}
}
