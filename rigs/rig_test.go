//go:build rigs && linux

package rigs

import (
	"os"
	"syscall"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

// The other tests mean nothing unless hosts are apart, and cuts and leftovers show.
func TestTheRigItself(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Hosts: 3, SSH: true})
	h1, h2, h3 := r.Hosts[0], r.Hosts[1], r.Hosts[2]
	ssh := func(to *rig.Host, command string) *rig.Cmd {
		return h1.Command("ssh", "-o", "ConnectTimeout=1", to.Name, command)
	}

	h2.Shape("100mbit")
	h1.Command("touch", "/tmp/mine", "mine").Exits(0)
	if got := h1.Command("ssh", "h2", "hostname; ls -A . /tmp").Exits(0).Stdout(); got != "h2\n.:\n\n/tmp:\n" {
		t.Errorf("h2 says %q", got)
	}
	if _, err := os.Stat(h1.Path("/tmp/mine")); err != nil {
		t.Error(err)
	}
	h1.Command(parley(t), "run", "-n", "3", probe(t)).Exits(0).AwaitStdout("3 ranks on 1 hosts sum to 3\n")

	heal := r.Cut(h1, h2)
	ssh(h2, "true").Exits(255)
	h1.Command("ssh", "h3", "ssh h2 true").Exits(0)
	heal()
	plugIn := h3.Unplug()
	ssh(h3, "true").Exits(255)
	plugIn()

	h1.Command("ssh", "h2", "MARK=1 sleep 600 >/dev/null 2>&1 & until grep -qz MARK=1 /proc/$!/environ; do sleep 0.01; done").Exits(0)
	if err := syscall.Kill(h2.ProcessWith("MARK=1").PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	r.AwaitIdle(rig.Patience)
}
