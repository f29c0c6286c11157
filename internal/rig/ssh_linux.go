package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func (r *Rig) startSSH() {
	r.t.Helper()
	Need(r.t, "sshd", "ssh", "ssh-keygen")
	key := filepath.Join(r.Dir, "key") // of the user and of every host
	check(r.t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	public, err := os.ReadFile(key + ".pub")
	check(r.t, err)
	client := r.WriteFile("ssh_config", fmt.Sprintf("IdentityFile %s\nGlobalKnownHostsFile %s\nKexAlgorithms curve25519-sha256\n",
		key, r.WriteFile("known_hosts", "* "+string(public))))
	server := r.WriteFile("sshd_config", fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %[1]s.pub\n", key)+
		"StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\nMaxStartups 100\n")
	const script = `mount --bind "$1" /etc/ssh/ssh_config; mkdir /run/sshd; exec "$(command -v sshd)" -D -e -f "$2"`
	for _, h := range r.Hosts {
		sshd := h.Command("sh", "-ec", script, "sh", client, server).Start()
		sshd.AwaitStderr("Server listening")
		h.sshd = sshd.Process.Pid
	}
}

// EmulateARM64 makes the host seem to have that processor, to those who log in.
// It needs Linux 6.7, where a user namespace can have its own binfmt_misc.
func (h *Host) EmulateARM64() {
	r := h.rig
	r.t.Helper()
	Need(r.t, "qemu-aarch64-static", "unshare")
	uname := r.WriteFile("uname", "#!/bin/sh\necho Linux aarch64\n")
	shell := r.WriteFile("arm64-shell", `#!/bin/sh
		exec unshare -Urm sh -ec 'dir=/proc/sys/fs/binfmt_misc; mount -t binfmt_misc none $dir
			cat /usr/lib/binfmt.d/qemu-aarch64.conf >$dir/register
			mount --bind `+uname+` "$(command -v uname)"
			exec sh "$@"' sh "$@"`)
	if probe := h.Command(shell, "-c", "true"); probe.Wait() != 0 {
		Unavailable(r.t, fmt.Errorf("emulating a processor: %s", probe.Stderr()))
	}
	h.SetLoginShell(shell)
}
