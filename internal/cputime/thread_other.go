//go:build !linux

package cputime

// ReadThread gives no reading on other systems.
func ReadThread() Thread { return Thread{} }
