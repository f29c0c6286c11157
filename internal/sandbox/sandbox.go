// Package sandbox lets tests impose the restrictions of a container on their
// own process.
package sandbox
