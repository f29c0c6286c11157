//go:build !linux

package huge

func adviseHugePages([]byte) {}
