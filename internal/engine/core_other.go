//go:build !linux

package engine

import (
	"runtime"
	"time"
)

func yieldCore() { runtime.Gosched() }

func moveTo(int, int) {}

func nap(d time.Duration) { time.Sleep(d) }
