//go:build !((amd64 || arm64) && linux)

package trace

func counter() int64 { return 0 }

func counterIsSteady() bool { return false }
