//go:build !portable

package wireup

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
)

// cluster starts a hub, and a server for each list of ranks.
func cluster(t *testing.T, shares ...[]int) (servers []*Server, events []<-chan Event) {
	var hosts []Host
	for i, ranks := range shares {
		hosts = append(hosts, Host{Name: string(rune('a' + i)), Ranks: ranks})
	}
	hub := NewHub(hosts)
	for i, ranks := range shares {
		near, far := net.Pipe()
		go hub.Serve(i, far)
		s, e := serve(t, Share{Size: len(slices.Concat(shares...)), Ranks: ranks, Hub: near})
		servers, events = append(servers, s), append(events, e)
	}
	return servers, events
}

// joinAll has every rank of the servers join, from goroutines.
func joinAll(t *testing.T, servers []*Server, settings Settings) []*Job {
	jobs := make([]*Job, servers[0].job.size)
	var joining sync.WaitGroup
	for _, s := range servers {
		for rank := range s.ranks {
			j := &Job{Rank: rank, Size: len(jobs)}
			jobs[rank] = j
			joining.Go(func() {
				if err := j.join(identity{rank: rank, size: len(jobs), socket: s.job.socket}, settings); err != nil {
					t.Error(err)
				}
			})
			t.Cleanup(func() {
				j.Memory.Close()
				if j.Network != nil {
					j.Network.Listener.Close()
				}
				_ = j.Leave() // fails only with an OnEnd
			})
		}
	}
	joining.Wait()
	return jobs
}

func TestHostsShareMemoryAndCallEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		shares [][]int
		env    string
		hosts  []int32
	}{
		"two machines": {[][]int{{1, 3}, {0, 2, 4}}, "PARLEY_IFACE=lo", []int32{0, 1, 0, 1, 0}},
		"split":        {[][]int{{1, 3}, {0, 2, 4}}, "PARLEY_IFACE=lo PARLEY_RANKS_PER_HOST=2", []int32{0, 1, 0, 1, 2}},
		"tcp":          {[][]int{{0, 1, 2}}, "PARLEY_TRANSPORT=tcp", []int32{0, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			setenv(t, strings.Fields(c.env)...)
			settings, _ := ReadSettings()
			servers, _ := cluster(t, c.shares...)
			jobs := joinAll(t, servers, settings)
			for rank, j := range jobs {
				if !slices.Equal(j.Hosts, c.hosts) || j.Crowded != (3 > UsableCores()) {
					t.Fatalf("rank %d joined %+v", rank, j)
				}
				if j.Memory != nil {
					_, _ = j.Memory.WriteAt([]byte{1}, int64(rank))
				}
			}
			for rank, j := range jobs {
				marks := make([]byte, len(jobs))
				if marks[rank] = 1; j.Memory != nil {
					_, _ = j.Memory.ReadAt(marks, 0)
				}
				for peer, mark := range marks {
					if (mark == 1) != (c.hosts[peer] == c.hosts[rank]) {
						t.Errorf("rank %d sees the marks %v", rank, marks)
					}
				}
				call(t, j, jobs[(rank+1)%len(jobs)])
			}
		})
	}
}

// call checks that one rank can reach another, and only over the loopback.
func call(t *testing.T, from, to *Job) {
	t.Helper()
	host, addresses, err := from.Network.Lookup(t.Context(), to.Rank)
	if err != nil || host != hostName() || !to.Network.Listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		t.Fatalf("rank %d is on %s at %v, and listens at %v: %v", to.Rank, host, addresses, to.Network.Listener.Addr(), err)
	}
	out, err := from.Network.Party.Dial(t.Context(), to.Rank, addresses)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	in, err := to.Network.Listener.Accept()
	if err != nil || in.Rank != from.Rank {
		t.Fatalf("accepted %+v, %v", in, err)
	}
	in.Close()
	if _, err := io.ReadAll(out); err != nil {
		t.Error(err)
	}
}

func TestTermsThatDoNotFitBreakTheJob(t *testing.T) {
	for want, both := range map[string][2]terms{
		"PARLEY_PLAINTEXT: rank 0 has false, and rank 1 has true":  {{}, {Plaintext: true}},
		"PARLEY_TRANSPORT: rank 0 has tcp, and rank 1 has auto":    {{RanksPerHost: 1}, {}},
		"PARLEY_RANKS_PER_HOST: rank 0 has 2, and rank 1 has 3":    {{RanksPerHost: 2}, {RanksPerHost: 3}},
		"the transport shm cannot join a and b, which share no me": {{OneHost: true}, {OneHost: true}},
	} {
		servers, events := cluster(t, []int{0}, []int{1})
		for rank, terms := range both {
			terms.Processes = 2
			dial(t, servers[rank], message{header: header{Kind: kindHello, Rank: int32(rank), Terms: terms}}.encode())
		}
		for rank := range both {
			wantEvents(t, events[rank], Event{Kind: Joined, Rank: rank})
			if e := <-events[rank]; e.Kind != Broken || e.Status != 1 || !strings.Contains(e.Report, want) {
				t.Errorf("got %+v, want a report with %q", e, want)
			}
		}
	}
}
