package sandbox

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// The filter stays on this test binary, which has no other test to disturb.
func TestCrossProcessAccessIsDenied(t *testing.T) {
	if err := DenyCrossProcessAccess(); err != nil {
		if os.Getenv("CI") == "" {
			t.Skip(err)
		}
		t.Fatal(err)
	}
	if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); !errors.Is(err, unix.EPERM) {
		t.Errorf("process_vm_readv gave %v", err)
	}
	if _, err := unix.ProcessVMWritev(os.Getpid(), nil, nil, 0); !errors.Is(err, unix.EPERM) {
		t.Errorf("process_vm_writev gave %v", err)
	}
}
