// Command generic instantiates many generics, and links most of net/http and go/types.
package main

import (
	"go/types"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync/atomic"

	"example.com/generic/list"
	"example.com/generic/seq"
)

type named struct{ list.List[string] }

var latest atomic.Pointer[named]

var sizer interface{ Len() int } = new(named)

func main() {
	ints, words := list.Of(1, len(os.Args)), list.Of(os.Args...)
	ints.Push(seq.Total(ints))
	go words.Push("x")
	latest.Store(new(named))
	lengths := map[string]int{}
	for word := range words.All() {
		for n := range seq.Map(ints.All(), func(i int) float64 { return float64(i) }) {
			lengths[word] += int(seq.Add(n, 0.5))
		}
	}
	pairs := list.Of(list.Sorted(lengths)...)
	last := pairs.Last
	println(last().Swap().Key, seq.Depth(pairs, 3), sizer.Len(), slices.Sorted(maps.Keys(lengths))[0], seq.Fold(words.All(), "", seq.Add))

	if len(os.Args) > 9 {
		http.Get(os.Args[1])
		http.ListenAndServe(os.Args[2], http.FileServer(http.Dir(".")))
		new(types.Config).Check("", nil, nil, nil)
	}
}
