package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Patience bounds what should take moments, on a machine however loaded.
const Patience = 90 * time.Second

// SharedRoot is a temporary folder that every host sees, as it does not /tmp.
const SharedRoot = "/var/tmp"

// A Config describes a rig.
type Config struct {
	Hosts      int  // they are called h1, h2 and so on
	SSH        bool // each runs sshd, and a plain "ssh h2" works on each
	SharedHome bool // they have one home between them
}

// A Rig is a cluster that lasts until its test ends.
type Rig struct {
	Hosts []*Host
	Dir   string // a folder that the test and all hosts share
	Home  string // the path of the home on every host; it starts empty

	t      testing.TB
	bridge *namespaces
}

// New returns a rig that is ready for use.
func New(t testing.TB, config Config) *Rig {
	t.Helper()
	if os.Geteuid() != 0 {
		Unavailable(t, errors.New("a rig needs root"))
	}
	Need(t, "ip", "nsenter")
	dir, err := os.MkdirTemp(SharedRoot, "rig") //nolint:usetesting // the hosts cannot see t.TempDir
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	r := &Rig{Dir: dir, Home: filepath.Join(dir, "home"), t: t}
	check(t, os.Mkdir(r.Home, 0o700))

	names := "127.0.0.1 localhost\n"
	for i := 1; i <= config.Hosts; i++ {
		h := &Host{Name: fmt.Sprint("h", i), Address: fmt.Sprint("10.77.0.", i), rig: r}
		r.Hosts = append(r.Hosts, h)
		names += h.Address + " " + h.Name + "\n"
	}
	r.WriteFile("hosts", names)
	r.bridge = newNamespaces(t, "")
	r.bridge.configure("ip link add br0 up type bridge")
	for _, h := range r.Hosts {
		h.boot(config.SharedHome)
	}
	if config.SSH {
		r.startSSH()
	}
	return r
}

// WriteFile writes an executable file in Dir, and returns its path.
func (r *Rig) WriteFile(name, text string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	check(r.t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

// AwaitIdle fails the test unless all hosts have no [Host.Processes] in time.
func (r *Rig) AwaitIdle(limit time.Duration) {
	r.t.Helper()
	var left []string
	if !within(limit, func() bool {
		left = nil
		for _, h := range r.Hosts {
			for _, p := range h.Processes() {
				left = append(left, fmt.Sprintf("%s: %.200q", h.Name, p.Args))
			}
		}
		return left == nil
	}) {
		r.t.Fatalf("still running after %v:\n%s", limit, strings.Join(left, "\n"))
	}
}

// Need calls [Unavailable] unless the programs are in PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			Unavailable(t, err)
		}
	}
}

// Unavailable skips a test that this machine cannot run, or under CI fails it.
func Unavailable(t testing.TB, why error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// within reports whether holds comes true before the limit has passed.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); ; time.Sleep(10 * time.Millisecond) {
		late := time.Now().After(deadline)
		if holds() {
			return true
		}
		if late {
			return false
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
