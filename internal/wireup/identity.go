package wireup

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/transport/site"
)

const (
	envRank   = "PARLEY_RANK"
	envSize   = "PARLEY_SIZE"
	envSocket = "PARLEY_SOCKET"
	// envJoined replaces the others once a rank has read them. It holds the
	// rank's process id, which tells a second Join from a child's first, and the
	// fingerprints of other launchers, whose variables the program may need.
	envJoined = "PARLEY_JOINED"
)

// An identity is what a launcher tells a process.
type identity struct {
	rank, size int
	goroutines bool
	socket     string       // where the machine's server listens; empty for a process that is alone
	site       site.Library // nil unless the site's MPI connects the ranks
	meeting    *meeting     // nil unless the ranks must find each other by themselves
	failure    int          // as in JoinFailingWith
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
	env := without(base, envRank, envSize, envSocket, envJoined, envGoroutines, envTimeout, envTrace, envSecret)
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

// Launched reports whether parley run has started this process, or another
// launcher has started it as one of several.
func Launched() bool {
	return os.Getenv(envSize) != "" || foreignLauncher() != nil
}

// foreignLauncher returns the launcher that has started this process as one of
// several, unless that is parley run.
func foreignLauncher() *launcher {
	if os.Getenv(envSocket) != "" {
		return nil
	}
	if l := findLauncher(strings.Fields(os.Getenv(envJoined))); l != nil && !l.isAlone() {
		return l
	}
	return nil
}

// takeIdentity reads this process's identity and removes it from the
// environment.
func takeIdentity(settings Settings) (id identity, err error) {
	joined := []string{strconv.Itoa(os.Getpid())}
	if pid, _, _ := strings.Cut(os.Getenv(envJoined), " "); pid == joined[0] && !Launched() {
		return identity{}, errors.New("this process has already joined its job, and can do so only once")
	}
	if usesSite(settings) {
		id, err = openSite()
	} else if l := foreignLauncher(); l != nil {
		id, err = l.identify(settings)
	} else if os.Getenv(envSize) != "" || settings.Goroutines > 0 {
		id, err = ownIdentity(settings)
	} else {
		return identity{size: 1}, nil
	}
	if err != nil {
		return identity{}, err
	}
	for _, name := range []string{envRank, envSize, envSocket, envGoroutines, envRendezvous, envSecret, envSecretFile} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	for _, l := range launchers() {
		if l.isShown() {
			joined = append(joined, l.fingerprint())
		}
	}
	return id, errors.Join(err, os.Setenv(envJoined, strings.Join(joined, " ")))
}

func ownIdentity(settings Settings) (identity, error) {
	id, err := readPlace(envRank, envSize)
	id.socket = os.Getenv(envSocket)
	if err != nil || settings.Goroutines == 0 {
		return id, err
	}
	if id.size > 1 && (id.size != settings.Goroutines || id.rank != 0) {
		return identity{}, errors.New(envGoroutines + " is set in a job of several processes: use parley run --goroutines")
	}
	id.size, id.goroutines = settings.Goroutines, true
	return id, nil
}

// readPlace reads a rank and a size from the named variables.
func readPlace(rank, size string) (identity, error) {
	id := identity{size: 1}
	if err := readVariable(size, &id.size, numberFrom(1, MaxJobRanks)); err != nil {
		return identity{}, err
	}
	err := readVariable(rank, &id.rank, numberFrom(0, id.size-1))
	return id, err
}
