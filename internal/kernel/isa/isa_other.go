//go:build (!amd64 && !arm64) || purego || race

package isa

func vectorSets() []Set { return nil }
