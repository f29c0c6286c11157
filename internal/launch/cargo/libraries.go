package cargo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const module = "github.com/parley-mpi/parley"

func isParleyLibrary(name string) bool {
	stem, version, found := strings.Cut(name, ".so")
	return found && (stem == "libmpi_abi" || stem == "libmpifort_abi") && strings.Trim(version, ".0123456789") == ""
}

func isOtherMPILibrary(name string) bool {
	stem, _, _ := strings.Cut(name, ".so")
	return slices.Contains([]string{"libmpi", "libmpich", "libmpifort", "libmpichfort", "libmpi_mpifh", "libmpi_usempif08"}, stem)
}

// OtherMPI returns the library of another MPI on which a program depends for its
// ranks, or "". One that has the transport site is linked to such, but can do without.
func OtherMPI(path string) string {
	if e, _ := inspect(path); !UsesParley(path) {
		return e.otherMPI
	}
	return ""
}

// UsesParley reports whether a program was built with Parley.
func UsesParley(path string) bool {
	e, _ := inspect(path) // what cannot be read cannot be copied either
	if e.build == nil {
		return len(e.needs) > 0
	}
	uses := e.build.Main.Path == module
	for _, dependency := range e.build.Deps {
		uses = uses || dependency.Path == module
	}
	return uses
}

// withLibraries returns path, followed by those of Parley's libraries that the
// program needs, itself or through another. One that is not found here is left
// for the host to find.
func withLibraries(path, libraryPath string, p Platform) ([]string, error) {
	found := []string{path}
	var names, searched []string
	for i := 0; i < len(found); i++ {
		e, err := inspect(found[i])
		if err != nil {
			return nil, err
		}
		searched = append(e.searchPath(found[i], libraryPath), searched...)
		for _, name := range e.needs {
			if library := findLibrary(name, searched, p); library != "" && !slices.Contains(names, name) {
				found, names = append(found, library), append(names, name)
			}
		}
	}
	return found, nil
}

// searchPath returns the folders in which the loader looks for the needs of e,
// which lies at path. It ends with those in which Parley may be installed.
func (e executable) searchPath(path, libraryPath string) (dirs []string) {
	if len(e.runpath) > 0 {
		e.rpath = nil
	}
	origin := realDir(path)
	expand := strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin)
	for _, list := range slices.Concat(e.rpath, []string{libraryPath}, e.runpath) {
		dirs = append(dirs, filepath.SplitList(expand.Replace(list))...)
	}
	if self, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Join(realDir(self), "..", "lib"))
	}
	return append(dirs, "/usr/local/lib")
}

func realDir(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return filepath.Dir(path)
}

func findLibrary(name string, dirs []string, p Platform) string {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if e, err := inspect(path); err == nil && e.platform == p {
			return path
		}
	}
	return ""
}
