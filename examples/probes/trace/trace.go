// Package trace holds empty functions for a tracer to attach to.
package trace

// ProbeStart fires when a request begins.
func ProbeStart(id int) {}

// ProbeDone fires when a request ends.
func ProbeDone(id int) {}

// ProbeRetry has no caller in this build, but tracing scripts name it.
func ProbeRetry(id int) {}
