package selection

import _ "embed"

// Source is the text of selection.go, which the hooked compiler is built with.
//
//go:embed selection.go
var Source string
