//go:build unix

package wireup

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// patience bounds what should take moments, on a machine however loaded.
	patience = 60 * time.Second
	// endLimit does the same for the end of a job that has failed. It is less than a silent host takes.
	endLimit = 15 * time.Second
)

// TestMain lets the test binary be a rank.
func TestMain(m *testing.M) {
	if os.Getenv("TEST_RANK") == "" {
		_ = flag.Set("test.parallel", "6") // the tests mostly wait; a flag that is given overrides this
		os.Exit(m.Run())
	}
	if err := beRank(); err != nil {
		complain(err)
		os.Exit(1)
	}
}

// beRank joins a job, describes it, and then obeys lines of input until there
// are no more. Ranks with different values of TEST_MACHINE cannot reach each
// other's sockets, and know that the loopback leads to other machines.
func beRank() error {
	settings, err := ReadSettings()
	if err != nil {
		return err
	}
	id, err := takeIdentity(settings)
	if err != nil {
		return err
	}
	if machine := os.Getenv("TEST_MACHINE"); machine != "" && id.meeting != nil {
		id.socket, id.meeting.oneMachine = id.socket+machine, false
	}
	j, err := joinAs(id, settings)
	if err != nil {
		return err
	}
	fmt.Printf("%d of %d, %d here, hosts %v\n", j.Rank, j.Size, j.Neighbours, j.Hosts)
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		answer, err := obey(j, orders.Text())
		if err != nil {
			return err
		}
		fmt.Println(answer)
	}
	return j.Leave()
}

func obey(j *Job, order string) (answer any, err error) {
	verb, object, _ := strings.Cut(order, " ")
	n, _ := strconv.Atoi(object)
	switch verb {
	case "abort":
		j.Abort(j.Rank, n, "as ordered")
	case "call":
		_, addresses, err := j.Network.Lookup(context.Background(), n)
		if err != nil {
			return nil, err
		}
		conn, err := j.Network.Party.Dial(context.Background(), n, addresses)
		if err != nil {
			return nil, err
		}
		return conn.Rank, conn.Close()
	case "record":
		recordCalls(j, n)
		return "recorded", nil
	case "mark":
		if j.Memory == nil {
			return "no memory", nil
		}
		marks := make([]byte, j.Size)
		_, err := j.Memory.WriteAt([]byte{1}, int64(j.Rank))
		_, _ = j.Memory.ReadAt(marks, 0)
		return marks, err
	case "sh":
		out, err := exec.Command("sh", "-c", object, os.Args[0]).Output()
		return strings.Join(strings.Fields(string(out)), " "), err
	}
	return nil, fmt.Errorf("unknown order %q", order)
}

// A process is a rank that a test has started.
type process struct {
	*exec.Cmd
	t      *testing.T
	orders io.WriteCloser
	output *bufio.Scanner
	stderr strings.Builder // complete once it has exited
	exited chan struct{}
}

// start starts a rank with the given files from 3 on, and an environment of
// little but the entries, which spaces separate.
func start(t *testing.T, entries string, files ...*os.File) *process {
	t.Helper()
	p := &process{Cmd: exec.Command(os.Args[0]), t: t, exited: make(chan struct{})}
	p.Env = append([]string{"TEST_RANK=1", "GORACE=atexit_sleep_ms=0", "PARLEY_IFACE=127.0.0.1/32", "PATH=" + os.Getenv("PATH")}, strings.Fields(entries)...)
	r, w, err := os.Pipe()
	check(t, err)
	defer w.Close()
	check(t, r.SetReadDeadline(time.Now().Add(patience)))
	p.Stdout, p.Stderr, p.ExtraFiles, p.output = w, &p.stderr, files, bufio.NewScanner(r)
	p.orders, err = p.StdinPipe()
	check(t, err)
	check(t, p.Start())
	go func() {
		_ = p.Wait() // the status is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = p.Process.Kill()
		<-p.exited
		if r.Close(); t.Failed() {
			t.Logf("%s: %s", entries, &p.stderr)
		}
	})
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *process) line() string {
	p.output.Scan()
	return p.output.Text()
}

func (p *process) ask(order string) string {
	fmt.Fprintln(p.orders, order)
	return p.line()
}

func (p *process) answers(order, want string) {
	p.t.Helper()
	if got := p.ask(order); got != want {
		p.t.Fatalf("%s: got %q, want %q", order, got, want)
	}
}

// A team is the processes of a job, by rank.
type team []*process

// joined checks that the ranks have joined, on the machines that are named by a
// letter for each.
func (tm team) joined(machines string) team {
	var hosts []int
	for rank := range machines {
		if first := strings.IndexByte(machines, machines[rank]); first < rank && canShareMemory {
			hosts = append(hosts, hosts[first])
		} else {
			hosts = append(hosts, slices.Max(append(hosts, -1))+1)
		}
	}
	if slices.Max(hosts) == 0 {
		hosts = nil
	}
	for rank, p := range tm {
		p.t.Helper()
		want := fmt.Sprintf("%d of %d, %d here, hosts %v", rank, len(tm), strings.Count(machines, machines[rank:rank+1]), hosts)
		if got := p.line(); got != want {
			p.t.Fatalf("joined as %q, want %q", got, want)
		}
	}
	return tm
}

// succeed has every rank leave.
func (tm team) succeed() {
	tm[0].t.Helper()
	for _, p := range tm {
		p.orders.Close()
	}
	if said := tm.exit(0, patience); said != "" {
		tm[0].t.Errorf("the ranks say %q", said)
	}
}

// exit checks that all ranks exit in time, with the status unless they are
// killed, and returns all that they have said.
func (tm team) exit(status int, limit time.Duration) (said string) {
	deadline := time.After(limit)
	for rank, p := range tm {
		p.t.Helper()
		select {
		case <-p.exited:
		case <-deadline:
			p.t.Fatalf("process %d is still running after %v", rank, limit)
		}
		if got := p.ProcessState.ExitCode(); got != status && (got != -1 || status == 0) {
			p.t.Errorf("process %d exits with %d, want %d", rank, got, status)
		}
		said += p.stderr.String()
	}
	return said
}

// fail is exit for a job whose ranks say one line between them, with the given text.
func (tm team) fail(status int, limit time.Duration, want string) {
	tm[0].t.Helper()
	if said := tm.exit(status, limit); strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
		tm[0].t.Errorf("the ranks say %q, want one line with %q", said, want)
	}
}

// freePort returns a port that is the test's own until it ends, however many others
// run. A socket that is bound and does not listen keeps the system from handing the
// port out, and still lets a rank listen there. Like that rank, it takes the port at
// every address of the machine.
func freePort(t *testing.T) int {
	var everywhere syscall.Sockaddr = new(syscall.SockaddrInet6)
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET6, syscall.SOCK_STREAM, 0)
	if err == nil {
		err = syscall.SetsockoptInt(fd, syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY, 0)
	} else {
		everywhere = new(syscall.SockaddrInet4)
		fd, err = syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	}
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	check(t, err)
	t.Cleanup(func() { check(t, syscall.Close(fd)) })
	check(t, syscall.Bind(fd, everywhere))
	check(t, syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	address, err := syscall.Getsockname(fd)
	check(t, err)
	if v6, ok := address.(*syscall.SockaddrInet6); ok {
		return v6.Port
	}
	return address.(*syscall.SockaddrInet4).Port
}
