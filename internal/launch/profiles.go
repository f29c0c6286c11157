package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

const profilePattern = "[^.]*.pprof"

// collectProfiles returns those that the ranks of an agent have written.
func collectProfiles(dir string) (map[string][]byte, error) {
	files, err := os.ReadDir(dir)
	profiles := make(map[string][]byte)
	for _, file := range files {
		if isProfile(file.Name()) && err == nil {
			profiles[file.Name()], err = os.ReadFile(filepath.Join(dir, file.Name()))
		}
	}
	return profiles, err
}

func isProfile(name string) bool {
	matches, _ := filepath.Match(profilePattern, name)
	return matches && filepath.IsLocal(name) && isBare(name)
}

// saveProfiles writes them on the launcher's host, unless dir is empty.
func saveProfiles(dir string, profiles map[string][]byte) (err error) {
	for name, data := range profiles {
		if dir != "" && isProfile(name) {
			err = errors.Join(err, atomicwriter.WriteFile(filepath.Join(dir, name), data, 0o644))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot save the ranks' profiles: %w", err)
	}
	return nil
}
