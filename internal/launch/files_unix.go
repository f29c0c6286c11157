//go:build unix

package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// checkFileLimit refuses a job that would run out of descriptors half-way. The
// Go runtime has already raised the soft limit as far as it goes.
func checkFileLimit(processes, pipesEach int) error {
	const (
		othersEach = 2  // the connection and the lifeline
		spare      = 32 // the launcher's own, and those in use while starting a process
	)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	if need := processes*(pipesEach+othersEach) + spare; float64(need) > float64(limit.Cur) {
		return fmt.Errorf("%d processes need a limit of %d open files, and the limit is %d: raise it with ulimit -n %[2]d",
			processes, need, limit.Cur)
	}
	return nil
}

// openInput returns a file from which a process can read what f holds. Only the
// foreground process group can read a terminal, so the launcher relays one.
func openInput(f *os.File) (*os.File, error) {
	if f == nil {
		return os.Open(os.DevNull)
	}
	if !isTerminal(f) {
		return f, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		// EIO means that the job is in the background. No signal tells a running
		// job that it is back, so keep trying.
		for {
			if _, err := io.Copy(w, f); !errors.Is(err, syscall.EIO) {
				return
			}
			time.Sleep(promptDelay)
		}
	}()
	return r, nil
}

// readBuffered returns what a pipe holds, without waiting for more.
func readBuffered(pipe *os.File) []byte {
	const largestPipe = 1 << 20
	buf := make([]byte, largestPipe)
	n := 0
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) })
	}
	return buf[:max(n, 0)]
}
