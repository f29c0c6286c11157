//go:build unix && !linux

package launch

import "syscall"

func spawn(c command, attr *syscall.ProcAttr) (*process, error) {
	pid, err := syscall.ForkExec(c.path, c.args, attr)
	if err != nil {
		return nil, err
	}
	return &process{pid: pid, attached: c.attached}, nil
}

func helperAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
