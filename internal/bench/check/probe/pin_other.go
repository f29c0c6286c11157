//go:build !linux

package probe

func pin(int, int) {}
