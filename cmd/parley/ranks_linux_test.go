package main

func runRank(name string, _ []string) { panic("no test program " + name) }
