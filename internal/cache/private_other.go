//go:build !unix

package cache

// isPrivate trusts the access list that the folder inherits from the user's profile.
func isPrivate(string) bool { return true }
