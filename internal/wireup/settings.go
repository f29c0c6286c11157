package wireup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// The variables that stand for flags of parley run.
const (
	envGoroutines      = "PARLEY_GOROUTINES"
	envTimeout         = "PARLEY_TIMEOUT"
	envTransport       = "PARLEY_TRANSPORT"
	envProfileDir      = "PARLEY_PPROF"
	envTrace           = "PARLEY_TRACE"
	envStrict          = "PARLEY_STRICT"
	envDeadlockTimeout = "PARLEY_DEADLOCK_TIMEOUT"
	envInterface       = "PARLEY_IFACE"
	envPlaintext       = "PARLEY_PLAINTEXT"
	envSilenceTimeout  = "PARLEY_SILENCE_TIMEOUT"
)

// The settings that have no flag.
const (
	envRanksPerHost = "PARLEY_RANKS_PER_HOST"
	envStartTimeout = "PARLEY_START_TIMEOUT"
	envInPlace      = "PARLEY_SITE_IN_PLACE"
)

// minSilenceTimeout is the least that the kernel's keep-alives can serve.
const minSilenceTimeout = 5 * time.Second

// Never is the DeadlockTimeout of a job that a deadlock does not end.
const Never time.Duration = -1

// Settings are the choices that a user can make through the environment. They
// hold with or without a launcher; parley run takes them as its defaults.
type Settings struct {
	Goroutines int           // run this many ranks in one process, if not 0
	Timeout    time.Duration // end the job after this long, if not 0
	Strict     bool          // report misuse that is otherwise let pass
	// DeadlockTimeout is how long a deadlock may stand before it ends the job.
	// It is a minute by default, and negative for never.
	DeadlockTimeout time.Duration
	ProfileDir      string // where each process writes its profiles, if not empty
	Trace           string // the file for the job's trace, if not empty

	Transport string // auto, shm, tcp or site
	Interface string // the name or network of the one to listen on; empty for all
	Plaintext bool   // messages between hosts go unencrypted
	// SilenceTimeout is the time within which a silent host ends the job.
	SilenceTimeout time.Duration
	// StartTimeout is how long ranks that another launcher has started wait for
	// each other.
	StartTimeout time.Duration
	// RanksPerHost, if not 0, splits the ranks of a machine into hosts of so many.
	RanksPerHost int
	// InPlace lets the transport site give the program's buffers to the site's MPI.
	InPlace bool

	Simulation Simulation
}

// Environ returns base with the settings that the ranks apply themselves.
func (s Settings) Environ(base []string) []string {
	deadlockTimeout := "never"
	if s.DeadlockTimeout >= 0 {
		deadlockTimeout = s.DeadlockTimeout.String()
	}
	return append(
		without(s.Simulation.environ(base), envStrict, envDeadlockTimeout, envProfileDir, envTrace, envTransport, envInterface, envPlaintext, envSilenceTimeout),
		envStrict+"="+strconv.FormatBool(s.Strict), envDeadlockTimeout+"="+deadlockTimeout, envProfileDir+"="+s.ProfileDir,
		envTransport+"="+s.Transport, envInterface+"="+s.Interface, envPlaintext+"="+strconv.FormatBool(s.Plaintext),
		envSilenceTimeout+"="+s.SilenceTimeout.String(), envTrace+"="+s.Trace)
}

// ReadSettings reads and checks the PARLEY_* variables that hold settings.
func ReadSettings() (Settings, error) {
	s := Settings{
		DeadlockTimeout: time.Minute, ProfileDir: os.Getenv(envProfileDir), Trace: os.Getenv(envTrace),
		Transport: "auto", Interface: os.Getenv(envInterface), SilenceTimeout: 30 * time.Second, StartTimeout: time.Minute,
	}
	if err := cmp.Or(
		readVariable(envGoroutines, &s.Goroutines, numberFrom(0, MaxJobRanks)),
		s.Simulation.read(),
		readVariable(envTimeout, &s.Timeout, durationFrom(0)),
		readVariable(envStrict, &s.Strict, parseSwitch),
		readVariable(envDeadlockTimeout, &s.DeadlockTimeout, ParseDeadlockTimeout),
		readVariable(envTransport, &s.Transport, ParseTransport),
		readVariable(envInPlace, &s.InPlace, parseSwitch),
		readVariable(envPlaintext, &s.Plaintext, parseSwitch),
		readVariable(envSilenceTimeout, &s.SilenceTimeout, ParseSilenceTimeout),
		readVariable(envStartTimeout, &s.StartTimeout, durationFrom(time.Second)),
		readVariable(envRanksPerHost, &s.RanksPerHost, numberFrom(0, MaxRanks)),
	); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// Check returns an error if the settings contradict each other.
func (s Settings) Check() error {
	switch {
	case s.Transport == "shm" && s.RanksPerHost > 0:
		return fmt.Errorf("the transport shm cannot join the hosts that %s makes: use auto", envRanksPerHost)
	case (s.Transport == "tcp" || s.Transport == "site") && s.Goroutines > 0:
		return errors.New("goroutine ranks share a process, so they cannot use the transport " + s.Transport)
	}
	return nil
}

// PrepareProfileDir creates ProfileDir, if there is one, and checks that it can
// be written. It makes the path absolute, since a rank may change directory.
func (s *Settings) PrepareProfileDir() error {
	if s.ProfileDir == "" {
		return nil
	}
	dir, err := filepath.Abs(s.ProfileDir)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(dir, ".probe")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write profiles to %s: %w", s.ProfileDir, err)
	}
	s.ProfileDir = dir
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// ParseDeadlockTimeout parses a duration or the word "never".
func ParseDeadlockTimeout(text string) (time.Duration, error) {
	if text == "never" {
		return Never, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("want a duration such as 10s or 5m, or never")
	}
	return d, nil
}

// ParseSilenceTimeout parses a duration that is long enough to be kept.
func ParseSilenceTimeout(text string) (time.Duration, error) {
	return durationFrom(minSilenceTimeout)(text)
}

// ParseTransport parses the name of a transport.
func ParseTransport(name string) (string, error) {
	if name != "auto" && name != "shm" && name != "tcp" && name != "site" {
		return "", errors.New("want auto, shm, tcp or site")
	}
	return name, nil
}

// readVariable stores the value of a variable, unless it is unset or empty.
func readVariable[T any](name string, value *T, parse func(string) (T, error)) (err error) {
	if text := os.Getenv(name); text != "" {
		if *value, err = parse(text); err != nil {
			return fmt.Errorf("%s is %q: %w", name, text, err)
		}
	}
	return nil
}

func numberFrom(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("want a number from %d to %d", low, high)
		}
		return n, nil
	}
}

func durationFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		switch {
		case err != nil || d < 0:
			return 0, errors.New("want a duration such as 90s or 2h")
		case d < least:
			return 0, fmt.Errorf("want at least %v", least)
		}
		return d, nil
	}
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("want 1 or 0")
	}
	return on, nil
}
