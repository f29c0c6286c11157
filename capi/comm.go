package capi

import (
	"cmp"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type comm struct {
	holder
	*mpi.Comm
	guard    guard
	hints    *info
	hinted   sync.Once
	attached attachment

	// The collective that is being called has its arrays here, so that it need not allocate.
	sends, recvs parts
}

var comms = table[comm, *comm]{kind: kind{abi.COMM_NULL, abi.ERR_COMM}}

func defineComms() {
	comms.define(abi.COMM_WORLD, newComm(world))
	comms.define(abi.COMM_SELF, newComm(world.Self()))
	host.answers.ranks.tell(abi.COMM_WORLD, world.Rank()) // which the child of a fork may then ask
	host.answers.sizes.tell(abi.COMM_WORLD, world.Size())
	facts[abi.UNIVERSE_SIZE] = int32(world.Size())
	infos.get(abi.INFO_ENV).set("maxprocs", strconv.Itoa(world.Size()))
}

func newComm(c *mpi.Comm) *comm { return &comm{Comm: c} }

func (c *comm) errorHandler() (handle, *errhandler) {
	if c == nil {
		return 0, nil
	}
	return c.handle, c.guard.get()
}

// derive returns what a constructor has made from c, which may be nothing.
func (c *comm) derive(made *mpi.Comm, err error) (*comm, error) {
	if made == nil || err != nil {
		return nil, err
	}
	d := newComm(made)
	return d, d.guard.set(c.guard.get(), &comms.kind)
}

// duplicate is derive for a communicator that also gets the attributes of c.
func (c *comm) duplicate(made *mpi.Comm, err error) (*comm, error) {
	d, err := c.derive(made, err)
	if d == nil {
		return nil, err
	}
	comms.handleOf(d) // for the callbacks
	if err := mpi.CopyAttributes(&d.holder, &c.holder); err != nil {
		_ = d.Free() // it has no attributes of package mpi's, and so cannot fail once it exists
		d.forget()
		return nil, err
	}
	return d, nil
}

func (c *comm) forget() {
	c.guard.drop()
	host.answers.ranks.forget(c.handle)
	host.answers.sizes.forget(c.handle)
	comms.free(c)
}

func mpiCommSize(c *comm) (int, error)       { return host.answers.sizes.tell(c.handle, c.Size()), nil }
func mpiCommRank(c *comm) (int, error)       { return host.answers.ranks.tell(c.handle, c.Rank()), nil }
func mpiCommTestInter(c *comm) (bool, error) { return c.IsInter(), nil }
func mpiCommGroup(c *comm) (*group, error)   { return newGroup(c.Group(), nil) }
func mpiCommDup(c *comm) (*comm, error)      { return c.duplicate(c.Dup()) }
func mpiCommGetParent() (*comm, error)       { return nil, nil }

func (c *comm) checkInter() error {
	if !c.IsInter() {
		return errorf(abi.ERR_COMM, "it is no intercommunicator")
	}
	return nil
}

func mpiCommRemoteSize(c *comm) (int, error)     { return c.RemoteSize(), c.checkInter() }
func mpiCommRemoteGroup(c *comm) (*group, error) { return newGroup(c.RemoteGroup(), c.checkInter()) }

func mpiCommCompare(c, other *comm) (int, error) {
	result, err := c.Compare(other.Comm)
	return comparisons[result], err
}

func mpiCommDupWithInfo(c *comm, hints *info) (*comm, error) {
	d, err := mpiCommDup(c)
	return d, cmp.Or(err, mpiCommSetInfo(d, hints))
}

func mpiCommIdup(c *comm) (*comm, *request, error) {
	made, started := c.Idup()
	d, err := c.duplicate(made, nil)
	if err != nil {
		started.Free()
		return nil, nil, err
	}
	return d, newRequest(c, started, 0), nil
}

func mpiCommIdupWithInfo(c *comm, hints *info) (*comm, *request, error) {
	d, r, err := mpiCommIdup(c)
	return d, r, cmp.Or(err, mpiCommSetInfo(d, hints))
}

func mpiCommCreate(c *comm, g *group) (*comm, error) { return c.derive(c.Create(g.Group)) }

func mpiCommCreateGroup(c *comm, g *group, tag int) (*comm, error) {
	return c.derive(c.CreateGroup(g.Group, tag))
}

// tagOf turns the name of a constructor's call into a tag.
func tagOf(name string) int { return int(crc32.ChecksumIEEE([]byte(name)) & mpi.MaxTag) }

// Without sessions, every group is one of the world's ranks.
func mpiCommCreateFromGroup(g *group, name string, hints *info, h *errhandler) (*comm, error) {
	made, err := world.CreateGroup(g.Group, tagOf(name))
	return furnish(made, err, hints, h)
}

func mpiIntercommCreateFromGroups(local *group, localLeader int, remote *group, remoteLeader int, name string, hints *info, h *errhandler) (*comm, error) {
	side, err := world.CreateGroup(local.Group, tagOf(name))
	if side == nil {
		return furnish(nil, err, hints, h)
	}
	defer side.Free()
	leader := mpi.Undefined
	if ranks, err := remote.TranslateRanks([]int{remoteLeader}, world.Group()); err == nil { // only the leader's must be valid
		leader = ranks[0]
	}
	made, err := side.IntercommCreate(localLeader, world, leader, tagOf(name))
	return furnish(made, err, hints, h)
}

// furnish is derive for a constructor that has no parent, but is given an error handler.
func furnish(made *mpi.Comm, err error, hints *info, h *errhandler) (*comm, error) {
	parent := &comm{holder: holder{object: object{abi.COMM_NULL}}}
	if err := parent.guard.set(h, &comms.kind); err != nil {
		return nil, err
	}
	defer parent.guard.drop()
	c, err := parent.derive(made, err)
	return c, blame(parent, cmp.Or(err, mpiCommSetInfo(c, hints)))
}

func mpiCommSplit(c *comm, color, key int) (*comm, error) {
	if color == abi.UNDEFINED {
		color = mpi.Undefined
	}
	return c.derive(c.Split(color, key))
}

func mpiCommSplitType(c *comm, splitType, key int, hints *info) (*comm, error) {
	switch splitType {
	case abi.COMM_TYPE_SHARED:
		splitType = mpi.CommTypeShared
	case abi.COMM_TYPE_HW_GUIDED, abi.COMM_TYPE_RESOURCE_GUIDED:
		if splitType = mpi.Undefined; hints.is("mpi_hw_resource_type", "mpi_shared_memory") {
			splitType = mpi.CommTypeShared
		}
	case abi.UNDEFINED, abi.COMM_TYPE_HW_UNGUIDED:
		splitType = mpi.Undefined
	case mpi.CommTypeShared: // which means nothing in C
		splitType = -1
	}
	return c.derive(c.SplitType(splitType, key))
}

func mpiIntercommCreate(local *comm, localLeader int, peer *comm, remoteLeader, tag int) (*comm, error) {
	var bridge *mpi.Comm
	if peer != nil {
		bridge = peer.Comm
	}
	return local.derive(local.IntercommCreate(localLeader, bridge, remoteLeader, tag))
}

func mpiIntercommMerge(c *comm, high bool) (*comm, error) { return c.derive(c.Merge(high)) }

func mpiCommFree(c *comm) (*comm, error) {
	if c.handle >= firstHandle { // package mpi refuses the others
		if err := mpi.DeleteAttributes(&c.holder); err != nil {
			return c, err
		}
	}
	if err := c.Free(); err != nil {
		return c, err
	}
	c.forget()
	return nil, nil
}

func mpiCommDisconnect(c *comm) (*comm, error) {
	if err := c.Barrier(); err != nil {
		return c, err
	}
	return mpiCommFree(c)
}

func mpiCommSetName(c *comm, name string) error { return c.SetName(objectName(name)) }

func mpiCommGetName(c *comm, out text) (int, error) {
	if c == nil {
		return out.put("MPI_COMM_NULL", abi.MAX_OBJECT_NAME), nil
	}
	return out.put(c.Name(), abi.MAX_OBJECT_NAME), nil
}

// objectName returns as much of a name as the standard keeps.
func objectName(name string) string {
	return strings.TrimRight(name[:min(len(name), abi.MAX_OBJECT_NAME-1)], " ")
}

// assertions returns the hints of c. Parley keeps the standard's, and needs none.
func (c *comm) assertions() *info {
	c.hinted.Do(func() {
		c.hints = newInfo("mpi_assert_no_any_tag", "false", "mpi_assert_no_any_source", "false",
			"mpi_assert_exact_length", "false", "mpi_assert_allow_overtaking", "false")
	})
	return c.hints
}

func mpiCommSetInfo(c *comm, hints *info) error {
	if c != nil {
		c.assertions().update(hints)
	}
	return nil
}

func mpiCommGetInfo(c *comm) (*info, error) { return c.assertions().inUse(), nil }
