package wireup

import (
	"os"

	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A plan is what the ranks of a machine are welcomed with.
type plan struct {
	welcome         message
	machines, hosts []int32
	memory          map[int32]*os.File // of this machine's hosts that have several ranks
}

// heed acts on the hub's messages, and returns the next one that is about the
// job's end.
func (s *Server) heed() (message, error) {
	for {
		m, err := s.hub.receive()
		if err != nil {
			s.uplink.hangUp()
			return message{}, err
		}
		switch m.Kind {
		case kindAddress:
			s.addresses.learn(m)
		case kindReceipt:
			s.uplink.acknowledge(m)
		case kindCollect:
			go s.FinishTrace()
		case kindWelcome:
			if err := s.welcome(m); err != nil {
				go s.report(Event{Kind: Broken, Status: 1, Report: err.Error()})
			}
		default:
			return m, nil
		}
	}
}

// welcome makes the machine's plan, and welcomes the ranks that are waiting.
func (s *Server) welcome(m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first == nil || s.plan != nil {
		return errMalformed
	}
	if isClosed(s.closed) {
		return nil
	}
	machines, err := placement.Parse(m.text, s.job.processes())
	if err != nil {
		return err
	}
	m.Cores, m.Process = int32(s.cores.usable()), int32(os.Getpid())
	if s.leader != noRank {
		// All are here, and the name is free for the next program that they run.
		s.listener.Close()
		var pids []int
		for _, member := range s.members {
			pids = append(pids, member.pid)
		}
		m.Process = int32(commonAncestor(pids))
	}
	hosts, sizes := placement.Split(machines, int(s.first.Terms.RanksPerHost))
	p := &plan{m, machines, hosts, make(map[int32]*os.File)}
	for rank, host := range hosts {
		if machines[rank] == machines[s.first.Rank] && sizes[host] > 1 && p.memory[host] == nil {
			if p.memory[host], err = newMemory(); err != nil {
				return err
			}
		}
	}
	if m.Traced {
		if err := s.startCollecting(m.Machine, machines); err != nil {
			return err
		}
	}
	s.plan = p
	close(s.welcomed)
	for rank, member := range s.members {
		if member.channel != nil {
			s.welcomeLocked(member, rank)
		}
	}
	return nil
}

func (s *Server) welcomeLocked(member *member, rank int) {
	if c := s.collection.Load(); c != nil {
		member.send(c.offer)
	}
	m := s.plan.welcome
	m.memory = s.plan.memory[s.plan.hosts[rank]]
	member.send(m)
}
