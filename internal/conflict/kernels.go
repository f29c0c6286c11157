package conflict

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/suggest"
)

//go:embed kernels/*.cal
var kernelFiles embed.FS

// A builtIn is a kernel that comes with Parley: a file, with other values for some of its names.
type builtIn struct {
	name, file string
	values     map[string]int
	about      string
}

var builtIns = []builtIn{
	{"fft", "fft", nil, "64 Fourier transforms of 8 points"},
	{"cfd", "cfd", nil, "a fluids loop of 32 statements"},
	{"mul1", "mul", nil, "four matrix-vector products of 64 x 3, as compiled"},
	{"mul2", "mul", map[string]int{"ROWS": 512, "COLS": 2}, "the same code on 512 x 2"},
	{"mul3", "mul3", nil, "a product of 64 x 16 that prefetches, and so resists conflicts"},
	{"mul3-backward", "mul3", map[string]int{"COLS": 64}, "the same code on 64 x 64; it loads x with stride -1"},
	{"mul3-forward", "mul3", map[string]int{"COLS": 64, "STEP": 1}, "the same with stride +1"},
}

// KernelNames returns the names of the built-in kernels.
func KernelNames() []string {
	var names []string
	for _, k := range builtIns {
		names = append(names, k.name)
	}
	return names
}

// KernelHelp describes the built-in kernels, one to a line.
func KernelHelp() string {
	var help strings.Builder
	for _, k := range builtIns {
		fmt.Fprintf(&help, "  %-15s%s\n", k.name, k.about)
	}
	return help.String()
}

// Source returns the text of a built-in kernel.
func Source(name string) (string, error) {
	i := slices.IndexFunc(builtIns, func(k builtIn) bool { return strings.EqualFold(k.name, name) })
	if i < 0 {
		return "", fmt.Errorf("there is no built-in kernel %q: %s", name, suggest.Choices(name, KernelNames()))
	}
	text, err := kernelFiles.ReadFile("kernels/" + builtIns[i].file + ".cal")
	for symbol, value := range builtIns[i].values {
		text = regexp.MustCompile(`(?m)^(`+symbol+` += +)\S+`).ReplaceAll(text, fmt.Appendf(nil, "${1}%d", value))
	}
	return string(text), err
}

// Load assembles the built-in kernel of that name, or else the file.
func Load(name string) (*cal.Program, error) {
	text, notBuiltIn := Source(name)
	if notBuiltIn == nil {
		return cal.Assemble(strings.ToLower(name), strings.NewReader(text))
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %q, and %w", name, notBuiltIn)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return cal.Assemble(name, file)
}
