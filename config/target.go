package config

// A Target is what a rule names.
type Target struct {
	// Text is the name as it was written.
	Text string
}
