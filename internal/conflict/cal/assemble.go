package cal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Error is a fault in a line of a kernel, found when it is assembled or when it runs.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// An assembler reads the lines once, which defines the names, and then works out the constants.
type assembler struct {
	program Program
	symbols map[string]symbol
	matches []match
	values  []value
	random  *rand.Rand
	line    int
}

// A value is a word of CON, which may use a name that is defined later.
type value struct {
	text          string
	address, line int
}

type symbol struct {
	value, line int
	isLabel     bool // its value is the index of an instruction
}

// Assemble reads a kernel. The name is for errors, of which one about a line is an [*Error].
func Assemble(name string, source io.Reader) (*Program, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s is longer than a kernel's limit of %d bytes", name, MaxBytes)
	}
	a := &assembler{
		program: Program{Name: name, Arrays: make(map[string]Array)},
		symbols: make(map[string]symbol),
		random:  rand.New(rand.NewPCG(0, 0)),
	}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		a.line++
		if err := a.readLine(line); err != nil {
			return nil, &Error{name, a.line, err}
		}
	}
	if len(a.matches) == 0 {
		return nil, fmt.Errorf("%s has no instructions", name)
	}
	for _, v := range a.values {
		if a.program.Data[v.address], _, err = a.word(v.text); err != nil {
			return nil, &Error{name, v.line, err}
		}
	}
	address := 0
	for _, m := range a.matches {
		if err := a.resolve(&m); err != nil {
			return nil, &Error{name, m.Line, err}
		}
		m.Address, m.Parcels = address, parcels(m.Instruction, m.isLabel)
		address += m.Parcels
		a.program.Code = append(a.program.Code, m.Instruction)
	}
	if last := a.matches[len(a.matches)-1]; last.Op != Exit && last.Op != Jump {
		return nil, &Error{name, last.Line, errors.New("the kernel would run past its last instruction; end it with EX")}
	}
	return &a.program, nil
}

// fields splits a line at its spaces, but for those after a comma, and leaves out its comment.
func fields(line string) []string {
	line, _, _ = strings.Cut(strings.ToUpper(line), ";")
	line = strings.Join(strings.Fields(strings.NewReplacer("=", " = ", ":", ": ").Replace(line)), " ")
	if strings.HasPrefix(line, "*") {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(line, ", ", ","))
}

func isDirective(word string) bool { return slices.Contains([]string{"=", "BSS", "CON", "RAND"}, word) }

func isReserved(word string) bool {
	return looksLikeRegister(word) || isMnemonic(word) || isDirective(word)
}

func (a *assembler) readLine(line string) error {
	words := fields(line)
	if len(words) == 0 {
		return nil
	}
	// Columns mean nothing, so a name is known by what it is not.
	name, hasColon := strings.CutSuffix(words[0], ":")
	namesData := len(words) > 1 && isDirective(words[1])
	if hasColon || namesData || len(words) > 1 && isName(name) && !isReserved(name) {
		if !isName(name) || isReserved(name) {
			return fmt.Errorf("%.40q cannot be a name: want letters, digits and _, a letter first, and no register or instruction", name)
		}
		if !hasColon && len(words) == 2 && !isReserved(words[1]) { // more likely a misspelt jump
			return fmt.Errorf("%.60q is not an instruction", strings.Join(words, " "))
		}
		words = words[1:]
	} else {
		name = ""
	}
	if len(words) > 0 && isDirective(words[0]) {
		return a.readDirective(name, words[0], strings.Join(words[1:], " "))
	}
	if err := a.define(name, len(a.matches), true); err != nil || len(words) == 0 {
		return err
	}
	if len(a.matches) == MaxInstructions {
		return fmt.Errorf("a kernel has at most %d instructions", MaxInstructions)
	}
	m, err := recognize(words[0], strings.Join(words[1:], " "))
	m.Line, m.Text = a.line, strings.Join(words, " ")
	a.matches = append(a.matches, m)
	return err
}

func (a *assembler) readDirective(name, directive, operand string) error {
	if directive == "=" {
		if name == "" {
			return errors.New("= needs a name before it")
		}
		value, err := a.evaluate(operand)
		if err != nil {
			return err
		}
		return a.define(name, value, false)
	}
	words, err := a.data(directive, operand)
	if err != nil {
		return err
	}
	start := len(a.program.Data)
	if start+len(words) > MaxWords {
		return fmt.Errorf("a kernel has at most %d words of data, and this makes %d", MaxWords, start+len(words))
	}
	a.program.Data = append(a.program.Data, words...)
	if name != "" {
		a.program.Arrays[name] = Array{start, len(words)}
	}
	return a.define(name, start, false)
}

// data returns the words that a directive lays down.
func (a *assembler) data(directive, operand string) ([]uint64, error) {
	var words []uint64
	if directive == "CON" {
		for text := range strings.SplitSeq(operand, ",") {
			a.values = append(a.values, value{text, len(a.program.Data) + len(words), a.line})
			words = append(words, 0)
		}
		return words, nil
	}
	n, err := a.evaluate(operand)
	if err != nil {
		return nil, err
	}
	if n < 0 || n > MaxWords {
		return nil, fmt.Errorf("%s of %d words: want 0 to %d", directive, n, MaxWords)
	}
	words = make([]uint64, n)
	if directive == "RAND" {
		for i := range words {
			words[i] = math.Float64bits(1 + a.random.Float64())
		}
	}
	return words, nil
}

// define gives the name, if there is one, its value.
func (a *assembler) define(name string, value int, isLabel bool) error {
	if earlier, ok := a.symbols[name]; ok {
		return fmt.Errorf("%.40s is already defined on line %d", name, earlier.line)
	}
	if name != "" {
		a.symbols[name] = symbol{value, a.line, isLabel}
	}
	return nil
}

func (a *assembler) lookUp(name string, wantLabel bool) (int, error) {
	s, ok := a.symbols[name]
	switch {
	case !ok:
		return 0, fmt.Errorf("%.40s is not defined", name)
	case s.isLabel && !wantLabel:
		return 0, fmt.Errorf("%.40s labels an instruction, so it has no value", name)
	case wantLabel && (!s.isLabel || s.value == len(a.matches)):
		return 0, fmt.Errorf("%.40s, on line %d, labels no instruction", name, s.line)
	}
	return s.value, nil
}

// resolve works out the instruction's constant, if it has one.
func (a *assembler) resolve(m *match) error {
	switch {
	case m.isLabel:
		target, err := a.lookUp(m.constant, true)
		m.Value = uint64(target)
		return err
	case m.J != Constant && m.K != Constant:
		return nil
	}
	value, isFloat, err := a.word(m.constant)
	switch m.Value = value; {
	case err != nil:
		return err
	case isFloat && (m.Op != Move || m.I.IsAddress()):
		return fmt.Errorf("%.40s is not an integer, and only an S register takes another number", m.constant)
	case (m.Op == ShiftLeft || m.Op == ShiftRight) && value > 64:
		return fmt.Errorf("a shift of %d places: want 0 to 64", int64(value))
	}
	return nil
}
