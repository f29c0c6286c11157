package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Host is one machine of a rig. Its network interface is eth0.
type Host struct {
	Name, Address string

	rig    *Rig
	inside *namespaces
	sshd   int // the id of the listening sshd, if there is one
}

func (h *Host) boot(sharedHome bool) {
	r := h.rig
	r.t.Helper()
	h.SetLoginShell("/bin/sh")
	h.inside = newNamespaces(r.t, fmt.Sprintf(`mount -t proc proc /proc
		echo %[1]s >/proc/sys/kernel/hostname
		mount --bind %[2]s/hosts /etc/hosts
		mount --bind %[2]s/%[1]s.passwd /etc/passwd
		for dir in /tmp /run /dev/shm; do mount -t tmpfs tmpfs $dir; done
		mkdir /run/sys; mount -t sysfs sysfs /run/sys
		for dir in class/net devices/virtual/net; do mount --bind /run/sys/$dir /sys/$dir; done
		%[3]t || mount -t tmpfs -o mode=700 tmpfs %[4]s`, h.Name, r.Dir, sharedHome, r.Home))
	r.bridge.configure(fmt.Sprintf("ip link add %s up master br0 type veth peer name eth0 netns %d", h.Name, h.inside.pid))
	h.inside.configure("ip link set lo up", "ip address add "+h.Address+"/24 dev eth0", "ip link set eth0 up")
}

// SetLoginShell changes the shell with which sshd runs commands.
func (h *Host) SetLoginShell(path string) {
	h.rig.t.Helper()
	users, err := os.ReadFile("/etc/passwd")
	check(h.rig.t, err)
	h.rig.WriteFile(h.Name+".passwd", fmt.Sprintf("root:x:0:0::%s:%s\n%s", h.rig.Home, path, users)) // the first entry counts
}

// Path returns the path by which the test reaches the host's file.
func (h *Host) Path(name string) string {
	return fmt.Sprintf("/proc/%d/root%s", h.inside.pid, name)
}

// A Process is one that runs on a host.
type Process struct {
	PID       int // as the test sees it, which is not what the process sees
	Args, Env []string
}

// Processes returns all that runs on the host, but for the rig's own and sshd.
func (h *Host) Processes() []Process {
	h.rig.t.Helper()
	ours, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", h.inside.pid))
	check(h.rig.t, err)
	dirs, err := filepath.Glob("/proc/[0-9]*")
	check(h.rig.t, err)
	var found []Process
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		// A process that has ended has no namespace.
		if its, _ := os.Readlink(dir + "/ns/net"); its != ours || pid == h.inside.pid || pid == os.Getpid() {
			continue
		}
		if args := readList(dir + "/cmdline"); !strings.HasPrefix(args[0], "sshd") {
			found = append(found, Process{pid, args, readList(dir + "/environ")})
		}
	}
	return found
}

// ProcessWith returns the process on the host whose environment began with
// the entry, such as PARLEY_RANK=2.
func (h *Host) ProcessWith(entry string) Process {
	h.rig.t.Helper()
	all := h.Processes()
	i := slices.IndexFunc(all, func(p Process) bool { return slices.Contains(p.Env, entry) })
	if i < 0 {
		h.rig.t.Fatalf("no process on %s has %s", h.Name, entry)
	}
	return all[i]
}

func readList(path string) []string {
	data, _ := os.ReadFile(path) // the process may have just ended
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}
