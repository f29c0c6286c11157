package wireup

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	envRank   = "PARLEY_RANK"
	envSize   = "PARLEY_SIZE"
	envSocket = "PARLEY_SOCKET"
	envJob    = "PARLEY_JOB"
	// envJoined replaces the others once a rank has read them. It holds the
	// rank's process id, which tells a second Join from a child's first.
	envJoined = "PARLEY_JOINED"
)

// An identity is what a launcher tells a process through its environment.
type identity struct {
	rank, size int
	goroutines bool
	socket     string // where the launcher listens, if it does
}

// processes returns how many processes the job has.
func (id identity) processes() int {
	if id.goroutines {
		return 1
	}
	return id.size
}

// environ returns base with id in place of any other identity. It also drops
// the settings that the launcher has applied.
func (id identity) environ(base []string) []string {
	env := without(base, envRank, envSize, envSocket, envJoined, envGoroutines, envTimeout)
	env = append(env, envRank+"="+strconv.Itoa(id.rank), envSize+"="+strconv.Itoa(id.size))
	if id.socket != "" {
		env = append(env, envSocket+"="+id.socket)
	}
	if id.goroutines {
		env = append(env, envGoroutines+"="+strconv.Itoa(id.size))
	}
	return env
}

// without returns a copy of env that lacks the named variables.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// takeIdentity reads this process's identity and removes it from the
// environment.
func takeIdentity(settings Settings) (id identity, err error) {
	self := strconv.Itoa(os.Getpid())
	if os.Getenv(envSize) == "" {
		switch os.Getenv(envJoined) {
		case self:
			return identity{}, errors.New("this process has already joined its job, and can do so only once")
		case "": // not a rank's child, to which a launcher's variables would mean nothing
			if err := refuseForeignLauncher(os.Getenv); err != nil {
				return identity{}, err
			}
		}
		if settings.Goroutines == 0 {
			return identity{size: 1}, nil
		}
	}

	id = identity{size: 1, socket: os.Getenv(envSocket)}
	if err := readVariable(envSize, &id.size, numberFrom(1, MaxJobRanks)); err != nil {
		return identity{}, err
	}
	if err := readVariable(envRank, &id.rank, numberFrom(0, id.size-1)); err != nil {
		return identity{}, err
	}
	if settings.Goroutines > 0 {
		if id.size > 1 && (id.size != settings.Goroutines || id.rank != 0) {
			return identity{}, errors.New(envGoroutines + " is set in a job of several processes: use parley run --goroutines")
		}
		id.size, id.goroutines = settings.Goroutines, true
	}
	for _, name := range []string{envRank, envSize, envSocket, envGoroutines} {
		if err := os.Unsetenv(name); err != nil {
			return identity{}, err
		}
	}
	return id, os.Setenv(envJoined, self)
}
