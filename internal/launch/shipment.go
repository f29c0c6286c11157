package launch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

// A shipment is all that an agent is told of a job.
type shipment struct {
	Plan     plan
	Parcels  []parcel // by program; empty for one that the host does not run
	Env      []string // to be laid over the agent's own
	Dir      string   // the launcher's working folder
	Silence  time.Duration
	Profiled bool
}

// A parcel is a program as it goes to another host.
type parcel struct {
	Program  Program
	Items    []cargo.Item // none if the host must have the program
	HostsOwn bool         // the items are needed only if it does not
}

// A shipper prepares a job's shipments.
type shipper struct {
	job    Job
	hold   cargo.Hold
	logins chan struct{} // holds a token for each login under way
}

// maxLogins keeps a large job from swamping this machine, or a host that all
// its connections jump through.
const maxLogins = 64

func newShipper(job Job) *shipper {
	return &shipper{job: job, logins: make(chan struct{}, maxLogins)}
}

func (s *shipper) ship(p plan, to cargo.Platform) (shipment, error) {
	dir, _ := os.Getwd() // without one, the ranks work in the home
	sh := shipment{
		Plan: p, Parcels: make([]parcel, len(s.job.Programs)), Env: s.job.travellers(to.OS == cargo.Here().OS),
		Dir: dir, Silence: s.job.Silence, Profiled: s.job.ProfileDir != "",
	}
	for i, program := range s.job.Programs {
		if !p.runs(i) {
			continue
		}
		path, hostsOwn := program.origin()
		sh.Parcels[i] = parcel{Program: program, HostsOwn: hostsOwn}
		sh.Parcels[i].Program.Hosts = nil
		if path != "" {
			var err error
			if sh.Parcels[i].Items, err = s.hold.Pack(path, to); err != nil && !hostsOwn {
				return shipment{}, err
			}
		}
	}
	return sh, nil
}

// origin returns the file to copy for the program, if there is one, and whether
// a program of the same name on the host is better. It is for a tool such as sh
// or python3, which would not work away from its system.
func (p Program) origin() (path string, hostsOwn bool) {
	path, err := p.find()
	switch {
	case err != nil:
		return "", true
	case cargo.UsesParley(path):
		return path, false
	case slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, filepath.Dir(path)):
		return "", true
	}
	return path, isBare(p.Args[0])
}

// unpack returns the parcel's command on this host, in the agent.
func (p parcel) unpack(env []string, cache *cargo.Cache, source cargo.Source) (command, error) {
	c, err := p.Program.command(env)
	if err != nil {
		return command{}, err
	}
	if p.HostsOwn {
		if c.path, err = p.findHostsOwn(getenv(c.env, "PATH")); err == nil || len(p.Items) == 0 {
			return c, err
		}
	}
	var dirs []string
	if c.path, dirs, err = cache.Unpack(p.Items, source); err != nil || len(dirs) == 0 {
		return c, err
	}
	const loaderPath = "LD_LIBRARY_PATH"
	dirs = append(dirs, filepath.SplitList(getenv(c.env, loaderPath))...)
	c.env = setenv(c.env, loaderPath+"="+strings.Join(dirs, ":"))
	return c, nil
}

// findHostsOwn looks in the rank's PATH, and then in that of the login.
func (p parcel) findHostsOwn(ranksPath string) (string, error) {
	own := os.Getenv("PATH")
	if err := os.Setenv("PATH", strings.Trim(ranksPath+":"+own, ":")); err != nil {
		return "", err
	}
	path, err := p.Program.find()
	return path, errors.Join(err, os.Setenv("PATH", own))
}

// serveFiles sends the items that next names, until it fails.
func (s *shipper) serveFiles(w io.Writer, next func(any) error) error {
	for {
		var item cargo.Item
		if next(&item) != nil {
			return nil // the session has ended, which shows elsewhere
		}
		if err := s.hold.Send(w, item); err != nil {
			return err
		}
	}
}
