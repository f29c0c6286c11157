//go:build unix

package wireup

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A manager is a PMI launcher. Like Slurm, it shows a value only after a barrier.
type manager struct {
	t    *testing.T
	name string
	size int

	mu               sync.Mutex
	pending, visible map[string]string
	waiting          []io.Writer
	commands         map[string]int // how often each has come
}

func newManager(t *testing.T, size int, mapping string) *manager {
	return &manager{
		t: t, name: rand.Text(), size: size, commands: make(map[string]int),
		pending: make(map[string]string), visible: map[string]string{"PMI_process_mapping": mapping},
	}
}

func (m *manager) rank(rank int, machine, env string) *process {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	syscall.ForkLock.RUnlock()
	check(m.t, err)
	ours, err := inheritSocket(fds[0])
	check(m.t, err)
	go m.serve(ours)
	theirs := os.NewFile(uintptr(fds[1]), "PMI")
	defer theirs.Close()
	return start(m.t, fmt.Sprintf("PMI_FD=3 PMI_RANK=%d PMI_SIZE=%d TEST_MACHINE=%s %s", rank, m.size, machine, env), theirs)
}

func (m *manager) team(machines string) (tm team) {
	for rank, machine := range machines {
		tm = append(tm, m.rank(rank, string(machine), ""))
	}
	return tm.joined(machines)
}

func (m *manager) serve(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		request := make(map[string]string)
		for field := range strings.FieldsSeq(lines.Text()) {
			name, value, _ := strings.Cut(field, "=")
			request[name] = value
		}
		m.answer(conn, request)
	}
}

func (m *manager) answer(conn io.Writer, request map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.commands[request["cmd"]]++
	switch request["cmd"] {
	case "init":
		fmt.Fprintln(conn, "cmd=response_to_init pmi_version=1 pmi_subversion=1")
	case "get_maxes":
		fmt.Fprintln(conn, "cmd=maxes vallen_max=1024")
	case "get_my_kvsname":
		fmt.Fprintln(conn, "cmd=my_kvsname kvsname="+m.name)
	case "put":
		m.pending[request["key"]] = request["value"]
		fmt.Fprintln(conn, "cmd=put_result")
	case "get":
		fmt.Fprintln(conn, "cmd=get_result value="+cmp.Or(m.visible[request["key"]], "unknown rc=1"))
	case "barrier_in":
		if m.waiting = append(m.waiting, conn); len(m.waiting) == m.size {
			maps.Copy(m.visible, m.pending)
			for _, w := range m.waiting {
				fmt.Fprintln(w, "cmd=barrier_out")
			}
			m.waiting = nil
		}
	case "finalize":
		fmt.Fprintln(conn, "cmd=finalize_ack")
	}
}

func (m *manager) count(command string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.commands[command]
}

func TestTheStoreGetsTwoValuesAMachineAndNoKey(t *testing.T) {
	t.Parallel()
	for machines, values := range map[string]int{"aaaa": 0, "abcabcab": 4} {
		m := newManager(t, len(machines), "")
		tm := m.team(machines)
		if values > 0 {
			tm[2].answers("call 7", "7")
		}
		tm[1].answers(`sh env | grep ^PMI_; "$0"`, "0 of 1, 1 here, hosts []")
		tm.succeed()
		if m.count("put") != values || m.count("get") != len(tm)+values || m.count("finalize") != len(tm) {
			t.Errorf("the launcher was asked %v", m.commands)
		}
		for key, text := range m.pending {
			value, _ := base64.RawURLEncoding.DecodeString(text[1:])
			if strings.Contains(key, "admission") && (len(value) == 0 || bytes.Contains(value, []byte(`"Key"`)) || bytes.Contains(value, []byte("127.0.0.1"))) {
				t.Errorf("%s is %q", key, value)
			}
		}
	}
}

func TestFailuresUnderPMI(t *testing.T) {
	t.Parallel()
	for victim := range 4 {
		tm := newManager(t, 4, "").team("abab")
		check(t, tm[victim].Process.Kill())
		tm.fail(1, endLimit, fmt.Sprintf("rank %d on %s died", victim, hostName()))
	}
}

// Hydra would wait for ever for a host that the transport, and not the hub, has found silent.
func TestTheLauncherIsToldToEndAMachineThatDoesNotHearOfAFailure(t *testing.T) {
	t.Parallel()
	m := newManager(t, 2, "")
	tm := m.team("ab")
	check(t, tm[1].Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(tm[1].Process.Pid, nil, syscall.WUNTRACED, nil)
	check(t, err)
	tm[0].ask("abort 3")
	tm[:1].fail(3, patience, "rank 0 aborted")
	for deadline := time.Now().Add(patience); m.count("abort") == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the launcher has not been told")
		}
	}
}

func TestARankThatMissesTheBarrierIsNamed(t *testing.T) {
	t.Parallel()
	for want, mapping := range map[string]string{"parley: rank 1 did not": "(vector,(0,2,2))", "some of ranks 1-3 did not": ""} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m := newManager(t, 4, mapping)
			team{m.rank(0, "a", "PARLEY_START_TIMEOUT=4s")}.fail(1, patience, want)
		})
	}
}
