package testkit

import "testing"

// SameOnEveryRelease skips a test under -short, which is for trying a second Go release.
func SameOnEveryRelease(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("does not depend on the release of Go")
	}
}
