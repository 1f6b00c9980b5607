//go:build !unix

package delve

func readInBackground() {}
