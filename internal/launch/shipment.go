package launch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

const libraryPath = "LD_LIBRARY_PATH"

// A shipment is all that an agent is told of a job.
type shipment struct {
	Plan     plan
	Parcels  []parcel // by program; empty for one that the host does not run
	Env      []string // to be laid over the agent's own
	Dir      string   // the launcher's working folder
	Profiled bool
}

// A parcel is a program as it goes to another host.
type parcel struct {
	Program Program
	Items   []cargo.Item // none if the host must have the program
}

// A shipper prepares a job's shipments.
type shipper struct {
	*Fleet
	job Job
}

func (s *shipper) ship(p plan, to cargo.Platform) (shipment, error) {
	dir, _ := os.Getwd() // without one, the ranks work in the home
	sh := shipment{
		Plan: p, Parcels: make([]parcel, len(s.job.Programs)), Env: s.job.travellers(to.OS == cargo.Here().OS),
		Dir: dir, Profiled: s.job.ProfileDir != "",
	}
	for i, program := range s.job.Programs {
		if !p.runs(i) {
			continue
		}
		path, err := program.origin()
		if sh.Parcels[i].Program = program; path != "" {
			sh.Parcels[i].Items, err = s.hold.Pack(path, getenv(setenv(s.job.Env, program.Env...), libraryPath), to)
		}
		if err != nil {
			return shipment{}, err
		}
	}
	return sh, nil
}

// origin returns the file to copy for the program, or "" if each host must have
// its own. A tool such as sh or python3 would not work away from its system.
func (p Program) origin() (string, error) {
	path, err := p.find()
	switch {
	case err != nil && asFailure(err).Status == statusNotFound:
		return "", nil
	case err != nil, cargo.UsesParley(path):
		return path, err
	case isBare(p.Args[0]), slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, filepath.Dir(path)):
		return "", nil
	}
	return path, nil
}

// unpack returns the parcel's command on this host, in the agent.
func (p parcel) unpack(env []string, cache *cargo.Cache, source cargo.Source) (command, error) {
	c, err := p.Program.command(env)
	if err != nil {
		return command{}, err
	}
	if len(p.Items) == 0 {
		c.path, err = p.findHostsOwn(getenv(c.env, "PATH"))
		return c, err
	}
	var dirs []string
	if c.path, dirs, err = cache.Unpack(p.Items, source); err != nil || len(dirs) == 0 {
		return c, err
	}
	dirs = append(dirs, filepath.SplitList(getenv(c.env, libraryPath))...)
	c.env = setenv(c.env, libraryPath+"="+strings.Join(dirs, ":"))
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
