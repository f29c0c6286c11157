package wireup

import (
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
	envStrict          = "PARLEY_STRICT"
	envDeadlockTimeout = "PARLEY_DEADLOCK_TIMEOUT"
)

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
}

// Environ returns base with the settings that the ranks apply themselves.
func (s Settings) Environ(base []string) []string {
	deadlockTimeout := "never"
	if s.DeadlockTimeout >= 0 {
		deadlockTimeout = s.DeadlockTimeout.String()
	}
	return append(without(base, envStrict, envDeadlockTimeout, envProfileDir),
		envStrict+"="+strconv.FormatBool(s.Strict), envDeadlockTimeout+"="+deadlockTimeout, envProfileDir+"="+s.ProfileDir)
}

// ReadSettings reads and checks the PARLEY_* variables that hold settings.
func ReadSettings() (Settings, error) {
	s := Settings{DeadlockTimeout: time.Minute, ProfileDir: os.Getenv(envProfileDir)}
	var err error
	if s.Goroutines, err = intVariable(envGoroutines, 0, 0, MaxRanks); err != nil {
		return Settings{}, err
	}
	if text := os.Getenv(envTimeout); text != "" {
		if s.Timeout, err = time.ParseDuration(text); err != nil || s.Timeout < 0 {
			return Settings{}, fmt.Errorf("%s is %q: want a duration such as 90s or 2h", envTimeout, text)
		}
	}
	if name := os.Getenv(envTransport); name != "" {
		if err := CheckTransport(name); err != nil {
			return Settings{}, fmt.Errorf("%s: %w", envTransport, err)
		}
	}
	if text := os.Getenv(envStrict); text != "" {
		if s.Strict, err = strconv.ParseBool(text); err != nil {
			return Settings{}, fmt.Errorf("%s is %q: want 1 or 0", envStrict, text)
		}
	}
	if text := os.Getenv(envDeadlockTimeout); text != "" {
		if s.DeadlockTimeout, err = ParseDeadlockTimeout(text); err != nil {
			return Settings{}, fmt.Errorf("%s is %q: %w", envDeadlockTimeout, text, err)
		}
	}
	return s, nil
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

// CheckTransport returns an error unless ranks can talk over the named
// transport.
func CheckTransport(name string) error {
	if name != "auto" && name != "shm" {
		return fmt.Errorf("unknown transport %q: want auto or shm", name)
	}
	return nil
}

// intVariable returns the value of a variable that must lie in [low, high].
func intVariable(name string, unset, low, high int) (int, error) {
	text := os.Getenv(name)
	if text == "" {
		return unset, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s is %q: want a number from %d to %d", name, text, low, high)
	}
	return n, nil
}
