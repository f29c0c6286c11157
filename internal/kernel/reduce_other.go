//go:build (!amd64 && !arm64) || purego || race

package kernel

func vectorSets() []instructionSet { return nil }
