package wireup

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/hostlist"
)

// describeAddressed is for launchers that leave it to the user to say where
// rank 0 is.
func describeAddressed(id *identity, _ Settings) error {
	if os.Getenv("LOCAL_WORLD_SIZE") == strconv.Itoa(id.size) {
		id.meeting.oneMachine = true
	}
	if given, err := id.meeting.readRendezvous(); given {
		return err
	}
	host, port := strings.Trim(os.Getenv("MASTER_ADDR"), "[]"), defaultPort
	if host == "" && !id.meeting.oneMachine {
		return fmt.Errorf("the job has %d ranks, but nothing says where rank 0 is: set %s to its HOST:PORT, or use parley run", id.size, envRendezvous)
	}
	if err := readVariable("MASTER_PORT", &port, numberFrom(1, 65535)); err != nil {
		return err
	}
	if os.Getenv("TORCHELASTIC_USE_AGENT_STORE") == "True" { // torchrun itself listens on the port
		id.meeting.setDoors(host, min(port+1, 65536-spareDoors), spareDoors)
	} else {
		id.meeting.setDoors(host, port, 1)
	}
	return nil
}

// describeOpenMPI names no door, since no variable says where rank 0 is.
func describeOpenMPI(id *identity, _ Settings) error {
	if os.Getenv("PMIX_NAMESPACE")+os.Getenv("OMPI_MCA_ess_base_jobid")+os.Getenv(envJob)+os.Getenv(envRendezvous) == "" {
		return fmt.Errorf("nothing tells this job from another: set %s to a name of its own", envJob)
	}
	id.meeting.oneMachine = os.Getenv("OMPI_COMM_WORLD_LOCAL_SIZE") == strconv.Itoa(id.size)
	_, err := id.meeting.readRendezvous()
	return err
}

func describeSlurm(id *identity, _ Settings) error {
	m := id.meeting
	if given, err := m.readRendezvous(); given {
		return err
	}
	if m.oneMachine = os.Getenv("SLURM_STEP_NUM_NODES") == "1"; m.oneMachine {
		return nil
	}
	const list = "SLURM_STEP_NODELIST"
	nodes, err := hostlist.Parse(os.Getenv(list))
	if err != nil || len(nodes) == 0 {
		return fmt.Errorf("%s is %q, which names no first node: use srun --mpi=pmi2, or set %s", list, os.Getenv(list), envRendezvous)
	}
	// The step's first node is known to all, but need not have rank 0.
	if m.chair = chairElsewhere; os.Getenv("SLURM_NODEID") == "0" {
		m.chair = chairHere
	}
	const lowest, ports = 20000, 12000 // below those that Linux hands out
	hash := sha256.Sum256([]byte(m.job))
	m.setDoors(nodes[0].Name, lowest+(int(hash[0])<<8|int(hash[1]))%ports, spareDoors)
	if len(nodes) == 1 {
		m.oneMachine = true
	}
	return nil
}

const (
	defaultPort = 29500 // as PyTorch has it
	spareDoors  = 4     // ports to choose from, where Parley does the choosing
)

// readRendezvous takes the address that the user has given, if any. It overrides
// what a launcher says of the machines, which cannot know of containers.
func (m *meeting) readRendezvous() (given bool, err error) {
	address := os.Getenv(envRendezvous)
	if address == "" {
		return false, nil
	}
	host, portText, err := net.SplitHostPort(address)
	if _, notIP := netip.ParseAddr(strings.Trim(address, "[]")); notIP == nil || !strings.Contains(address, ":") {
		host, portText, err = strings.Trim(address, "[]"), strconv.Itoa(defaultPort), nil
	}
	port, portErr := numberFrom(1, 65535)(portText)
	if cmp.Or(err, portErr) != nil || host == "" {
		return true, fmt.Errorf("%s is %q: want rank 0's HOST or HOST:PORT", envRendezvous, address)
	}
	m.oneMachine = false
	m.setDoors(host, port, 1)
	return true, nil
}

func (m *meeting) setDoors(host string, firstPort, count int) {
	for i := range count {
		m.doors = append(m.doors, net.JoinHostPort(host, strconv.Itoa(firstPort+i)))
	}
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || strings.EqualFold(host, "localhost") {
		m.oneMachine = true
	}
}
