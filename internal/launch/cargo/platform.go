package cargo

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
)

// A Platform is a system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

// Here returns this program's platform.
func Here() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// ParseUname returns the platform of a host, given its output of "uname -sm".
func ParseUname(text string) Platform {
	system, machine, _ := strings.Cut(strings.ToLower(text), " ")
	switch machine {
	case "x86_64":
		machine = "amd64"
	case "aarch64":
		machine = "arm64"
	case "loongarch64":
		machine = "loong64"
	case "i386", "i586", "i686":
		machine = "386"
	case "armv6l", "armv7l", "armv8l":
		machine = "arm"
	}
	return Platform{system, machine}
}

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// An executable is what the headers of a program or a library tell.
type executable struct {
	platform Platform             // zero for a script, or whatever else may run anywhere
	build    *buildinfo.BuildInfo // nil unless it was written in Go
	needs    []string             // those of Parley's libraries that it is linked to
	otherMPI string               // another MPI's library that it is linked to
	loader   string               // the path of the dynamic loader, unless it is static
	// The folders that the loader searches before and after LD_LIBRARY_PATH.
	rpath, runpath []string
}

func inspect(path string) (executable, error) {
	var e executable
	f, err := os.Open(path)
	if err != nil {
		return e, err
	}
	defer f.Close()
	// Neither kind of header need be there, nor any entry in one.
	if header, err := elf.NewFile(f); err == nil {
		e.platform = Platform{"linux", elfArch(header)}
		e.rpath, _ = header.DynString(elf.DT_RPATH)
		e.runpath, _ = header.DynString(elf.DT_RUNPATH)
		libraries, _ := header.ImportedLibraries()
		for _, name := range libraries {
			if isParleyLibrary(name) {
				e.needs = append(e.needs, name)
			} else if isOtherMPILibrary(name) {
				e.otherMPI = name
			}
		}
		e.loader = elfLoader(header)
	} else if runtime.GOOS != "linux" && !isScript(f) {
		e.platform = Here()
	}
	if e.build, _ = buildinfo.Read(f); e.setting("GOOS") != "" {
		e.platform = Platform{e.setting("GOOS"), e.setting("GOARCH")}
	}
	return e, nil
}

func isScript(f *os.File) bool {
	var start [2]byte
	_, err := f.ReadAt(start[:], 0)
	return err == nil && string(start[:]) == "#!"
}

func elfLoader(header *elf.File) string {
	for _, segment := range header.Progs {
		if segment.Type == elf.PT_INTERP {
			const maxPath = 4096
			path, _ := io.ReadAll(io.LimitReader(segment.Open(), maxPath)) // a damaged file fails when it is run
			return strings.TrimRight(string(path), "\x00")
		}
	}
	return ""
}

// Loader returns the path of the dynamic loader that a program needs, and advice
// for a host that has another C library. Both are empty if it needs none.
func Loader(path string) (loader, advice string) {
	switch e, _ := inspect(path); {
	case e.loader == "":
		return "", ""
	case e.build != nil:
		return e.loader, "build it with CGO_ENABLED=0, so that it needs no C library"
	default:
		return e.loader, "build it against that host's C library"
	}
}

func elfArch(header *elf.File) string {
	switch header.Machine {
	case elf.EM_X86_64:
		return "amd64"
	case elf.EM_AARCH64:
		return "arm64"
	case elf.EM_RISCV:
		return "riscv64"
	case elf.EM_LOONGARCH:
		return "loong64"
	case elf.EM_S390:
		return "s390x"
	case elf.EM_PPC64:
		if header.ByteOrder == binary.LittleEndian {
			return "ppc64le"
		}
	}
	return strings.ToLower(strings.TrimPrefix(header.Machine.String(), "EM_"))
}

// setting returns one of a Go program's build settings, or else "".
func (e executable) setting(key string) string {
	if e.build != nil {
		for _, s := range e.build.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

func (e executable) runsOn(p Platform) bool { return e.platform == p || e.platform == Platform{} }

// match returns path if that program runs on the platform, and otherwise its
// twin: a file beside it whose name ends in .OS-ARCH.
func match(path string, p Platform) (string, error) {
	original, err := inspect(path)
	if err != nil || original.runsOn(p) {
		return path, err
	}
	name := strings.TrimSuffix(path, ".exe") + "." + p.OS + "-" + p.Arch
	twin, err := inspect(name)
	const revision = "vcs.revision"
	var fault string
	switch ours, its := original.setting(revision), twin.setting(revision); {
	case errors.Is(err, fs.ErrNotExist):
		fault = "does not exist"
	case err != nil:
		return "", err
	case !twin.runsOn(p):
		fault = "is for " + twin.platform.String()
	case ours != its && ours != "" && its != "":
		fault = "was built from another commit"
	default:
		return name, nil
	}
	advice := "build the program on that host, and copy it here under that name"
	if original.build != nil {
		source := strings.Replace(original.build.Path, "command-line-arguments", "FILE.go", 1)
		advice = fmt.Sprintf("in the program's module, run\n\tCGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s %s", p.OS, p.Arch, Quote(name), source)
	}
	return "", fmt.Errorf("the host is %v, but %s is for %v, and %s %s: %s", p, path, original.platform, name, fault, advice)
}

// Quote returns a word in a form that a POSIX shell reads back unchanged.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
