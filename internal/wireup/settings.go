package wireup

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// The variables that stand for flags of parley run.
const (
	envGoroutines = "PARLEY_GOROUTINES"
	envTimeout    = "PARLEY_TIMEOUT"
	envTransport  = "PARLEY_TRANSPORT"
)

// Settings are the choices that a user can make through the environment. They
// hold with or without a launcher; parley run takes them as its defaults.
type Settings struct {
	Goroutines int           // run this many ranks in one process, if not 0
	Timeout    time.Duration // end the job after this long, if not 0
}

// ReadSettings reads and checks the PARLEY_* variables that hold settings.
func ReadSettings() (Settings, error) {
	var s Settings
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
	return s, nil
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
