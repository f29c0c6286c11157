//go:build !portable

package wireup

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Under Yama, ranks that are behind wrappers can read each other's memory only
// if each names a process from which all descend.
func TestCommonAncestor(t *testing.T) {
	wrapper := exec.Command("sh", "-c", "exec 3<&0; cat <&3 & echo $!; cat <&3 & echo $!; wait")
	hold, err := wrapper.StdinPipe()
	check(t, err)
	out, err := wrapper.StdoutPipe()
	check(t, err)
	check(t, wrapper.Start())
	defer func() { check(t, wrapper.Wait()) }()
	defer hold.Close()
	var a, b int
	_, err = fmt.Fscan(out, &a, &b)
	check(t, err)
	child := start(t, "").Process.Pid
	for want, pids := range map[int][]int{a: {a}, wrapper.Process.Pid: {a, b}, os.Getpid(): {a, child, b}, 0: {a, 0}} {
		if got := commonAncestor(pids); got != want {
			t.Errorf("the ancestor of %v is %d, want %d", pids, got, want)
		}
	}
}

func TestAJobOnOneMachineOpensNoPort(t *testing.T) {
	t.Parallel()
	job := newDoor(t, 2, "")
	for _, tm := range []team{newManager(t, 2, "").team("aa"), team{job.rank(0, "", ""), job.rank(1, "", "")}.joined("aa")} {
		sockets, err := os.ReadFile("/proc/net/tcp")
		check(t, err)
		sockets6, _ := os.ReadFile("/proc/net/tcp6") // absent without IPv6
		tables := string(sockets) + string(sockets6)
		for _, p := range tm {
			for file := range strings.FieldsSeq(p.ask(`sh readlink /proc/$PPID/fd/* || true`)) {
				if inode, ok := strings.CutPrefix(file, "socket:["); ok && strings.Contains(tables, " "+strings.TrimSuffix(inode, "]")+" ") {
					t.Errorf("a rank has %s, which is a TCP socket", file)
				}
			}
		}
		tm.succeed()
	}
}
