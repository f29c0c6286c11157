// Package sandbox lets tests and benchmarks impose the restrictions of a container on their
// own process.
package sandbox
