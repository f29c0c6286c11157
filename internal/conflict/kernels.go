package conflict

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/suggest"
)

//go:embed kernels/*.cal
var kernelFiles embed.FS

// A BuiltIn is a kernel that comes with Parley: a file, with other values for some of its names.
type BuiltIn struct {
	file   string
	values map[string]int
}

// BuiltIns returns the kernels that come with Parley.
func BuiltIns() suggest.Menu[BuiltIn] {
	type values = map[string]int
	return suggest.Menu[BuiltIn]{
		{Name: "fft", Value: BuiltIn{"fft", nil}, About: "64 Fourier transforms of 8 points"},
		{Name: "cfd", Value: BuiltIn{"cfd", nil}, About: "a fluids loop of 32 statements"},
		{Name: "mul1", Value: BuiltIn{"mul", nil}, About: "four matrix-vector products of 64 x 3, as compiled"},
		{Name: "mul2", Value: BuiltIn{"mul", values{"ROWS": 512, "COLS": 2}}, About: "the same code on 512 x 2"},
		{Name: "mul3", Value: BuiltIn{"mul3", nil}, About: "a product of 64 x 16 that prefetches, and so resists conflicts"},
		{Name: "mul3-backward", Value: BuiltIn{"mul3", values{"COLS": 64}}, About: "the same code on 64 x 64; it loads x with stride -1"},
		{Name: "mul3-forward", Value: BuiltIn{"mul3", values{"COLS": 64, "STEP": 1}}, About: "the same with stride +1"},
	}
}

// Source returns the text of a built-in kernel.
func Source(name string) (string, error) {
	k, err := BuiltIns().Find("built-in kernel", strings.ToLower(name))
	if err != nil {
		return "", err
	}
	text, err := kernelFiles.ReadFile("kernels/" + k.file + ".cal")
	for symbol, value := range k.values {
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
