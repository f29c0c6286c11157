//go:build !linux

package main

func runRank(name string, _ []string) { panic("the test program " + name + " needs Linux") }
