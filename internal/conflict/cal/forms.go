package cal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A form is one way to write an instruction. In its patterns, a capital before i, j or k stands for
// that field: a register of that kind, C a constant, or L a label. All else stands for itself.
type form struct {
	result, operand string
	op              Op
	j               Register // where the patterns imply it
}

// forms is the instruction set. The first that matches is taken.
var forms = []form{
	{"Ai", "Ak", Move, None},
	{"Ai", "Sk", Move, None},
	{"Ai", "Bk", Move, None},
	{"Ai", "Aj+Ak", Add, None},
	{"Ai", "Aj-Ak", Subtract, None},
	{"Ai", "Aj*Ak", Multiply, None},
	{"Ai", "-Ak", Subtract, None},
	{"Ai", "Aj+Ck", Add, None},
	{"Ai", "Aj-Ck", Add, None},
	{"Ai", "Ck", Move, None},
	{"Ai", "Cj,Ak", Load, None},
	{"Ai", "Cj,0", Load, None},
	{"Bi", "Ak", Move, None},
	{"VL", "Ak", SetLength, None},

	{"Si", "Sk", Move, None},
	{"Si", "Ak", Move, None},
	{"Si", "Tk", Move, None},
	{"Si", "Sj+Sk", Add, None},
	{"Si", "Sj-Sk", Subtract, None},
	{"Si", "Sj&Sk", And, None},
	{"Si", "Sj!Sk", Or, None},
	{"Si", `Sj\Sk`, Xor, None},
	{"Si", "Sj<Ck", ShiftLeft, None},
	{"Si", "Sj>Ck", ShiftRight, None},
	{"Si", "Sj+FSk", FloatAdd, None},
	{"Si", "Sj-FSk", FloatSubtract, None},
	{"Si", "-FSk", FloatSubtract, None},
	{"Si", "Sj*FSk", FloatMultiply, None},
	{"Si", "/HSk", Reciprocal, None},
	{"Si", "Vj,Ak", Get, None},
	{"Si", "Ck", Move, None},
	{"Si", "Cj,Ak", Load, None},
	{"Si", "Cj,0", Load, None},
	{"Ti", "Sk", Move, None},

	{"Vi", "Vk", Move, None},
	{"Vi", "Vj+Vk", Add, None},
	{"Vi", "Sj+Vk", Add, None},
	{"Vi", "Vj-Vk", Subtract, None},
	{"Vi", "Sj-Vk", Subtract, None},
	{"Vi", "Vj&Vk", And, None},
	{"Vi", "Sj&Vk", And, None},
	{"Vi", "Vj!Vk", Or, None},
	{"Vi", "Sj!Vk", Or, None},
	{"Vi", `Vj\Vk`, Xor, None},
	{"Vi", `Sj\Vk`, Xor, None},
	{"Vi", "Vj<Ak", ShiftLeft, None},
	{"Vi", "Vj>Ak", ShiftRight, None},
	{"Vi", "Vj+FVk", FloatAdd, None},
	{"Vi", "Sj+FVk", FloatAdd, None},
	{"Vi", "Vj-FVk", FloatSubtract, None},
	{"Vi", "Sj-FVk", FloatSubtract, None},
	{"Vi", "-FVk", FloatSubtract, None},
	{"Vi", "Vj*FVk", FloatMultiply, None},
	{"Vi", "Sj*FVk", FloatMultiply, None},
	{"Vi", "/HVk", Reciprocal, None},
	{"Vi", ",A0,Ak", Load, A0},
	{"Vi", ",A0,Ck", Load, A0},
	{"Vi,Ak", "Sj", Put, None},

	{",A0,Ak", "Vi", Store, A0},
	{",A0,Ck", "Vi", Store, A0},
	{"Cj,Ak", "Ai", Store, None},
	{"Cj,Ak", "Si", Store, None},
	{"Cj,0", "Ai", Store, None},
	{"Cj,0", "Si", Store, None},

	{"J", "Lk", Jump, None},
	{"JAZ", "Lk", JumpZero, A0},
	{"JAN", "Lk", JumpNonzero, A0},
	{"JAP", "Lk", JumpPlus, A0},
	{"JAM", "Lk", JumpMinus, A0},
	{"JSZ", "Lk", JumpZero, S0},
	{"JSN", "Lk", JumpNonzero, S0},
	{"JSP", "Lk", JumpPlus, S0},
	{"JSM", "Lk", JumpMinus, S0},
	{"PASS", "", Pass, None},
	{"CMR", "", Complete, None},
	{"EX", "", Exit, None},
}

// isMnemonic reports whether word starts an instruction, and so cannot be a name.
func isMnemonic(word string) bool {
	return slices.ContainsFunc(forms, func(f form) bool { return f.result == word })
}

// A match is an instruction whose constant is not yet worked out.
type match struct {
	Instruction
	constant string
	isLabel  bool
}

// recognize finds the form of an instruction.
func recognize(result, operand string) (match, error) {
	var takes []string
	for _, f := range forms {
		m := match{Instruction: Instruction{Op: f.op, J: f.j}}
		if m.read(f.result, result) {
			if m.read(f.operand, operand) {
				if f.operand == "Aj-Ck" { // the sign belongs to the first term alone
					m.constant = "-" + m.constant
				}
				return m, nil
			}
			takes = append(takes, f.operand)
		}
	}
	text := strings.TrimSpace(result + " " + operand)
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !isNameRune(r) }) {
		word = strings.TrimLeft(word, "FH")
		if looksLikeRegister(word) {
			if _, ok := register(word[0], word[1:]); !ok {
				return match{}, fmt.Errorf("there is no register %.40s: A, S and V go from 0 to 7, and B and T to 63", word)
			}
		}
	}
	switch {
	case takes == nil:
		return match{}, fmt.Errorf("%.60q is not an instruction", text)
	case takes[0] == "":
		return match{}, fmt.Errorf("%s takes no operand; a comment starts with ;", result)
	}
	plain := strings.NewReplacer("Cj", "exp", "Ck", "exp", "Lk", "label")
	return match{}, fmt.Errorf("%.60q is not an instruction: %.40s takes %s", text, result, plain.Replace(strings.Join(takes, "  ")))
}

// read reports whether text fits the pattern, and fills in the fields that the pattern names.
func (m *match) read(pattern, text string) bool {
	for pattern != "" {
		text = strings.TrimLeft(text, " ")
		if len(pattern) == 1 || !strings.Contains("ijk", pattern[1:2]) {
			var ok bool
			if text, ok = strings.CutPrefix(text, pattern[:1]); !ok {
				return false
			}
			pattern = pattern[1:]
			continue
		}
		field := [...]*Register{&m.I, &m.J, &m.K}[pattern[1]-'i']
		if *field, text = m.readField(pattern[0], text); *field == None {
			return false
		}
		pattern = pattern[2:]
	}
	return text == ""
}

// readField takes a field of the given kind from the start of text. It returns None if there is none.
func (m *match) readField(kind byte, text string) (_ Register, rest string) {
	if kind == 'C' || kind == 'L' {
		m.constant, _, _ = strings.Cut(text, ",")
		m.isLabel = kind == 'L'
		if !isExpression(m.constant) {
			return None, text
		}
		return Constant, text[len(m.constant):]
	}
	if text == "" || text[0] != kind {
		return None, text
	}
	rest = strings.TrimLeft(text[1:], digits)
	r, _ := register(kind, text[1:len(text)-len(rest)])
	return r, rest
}

func register(kind byte, number string) (Register, bool) {
	first, count := [...]Register{A0, S0, V0, B0, T0}[strings.IndexByte(registerKinds, kind)], 8
	if first == B0 || first == T0 {
		count = 64
	}
	n, err := strconv.Atoi(number)
	if err != nil || n >= count {
		return None, false
	}
	return first + Register(n), true
}

// parcels returns the instruction's size. Only a small constant fits in the first parcel.
func parcels(in Instruction, isLabel bool) int {
	small := -1 <= int64(in.Value) && int64(in.Value) < 64
	if isLabel || in.J == Constant || !small && !in.I.IsVector() {
		return 2
	}
	return 1
}
