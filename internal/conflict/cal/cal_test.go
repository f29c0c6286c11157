package cal

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const sample = `* A comment.
N       =       2*3+10/4-1
X       RAND    N
Y       BSS     N
K       CON     1.5, -2, Y+1
        A1      N       ; another
        VL      A1
LOOP    A0      X+N-1
        V0      ,A0,-1
        S1      K,0
        V1      S1*FV0
        A0      A2-1+Y
        ,A0,A3  V1
        JAN     LOOP
        EX
`

func assemble(t *testing.T, text string) *Program {
	t.Helper()
	p, err := Assemble("k.cal", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var butSource = cmpopts.IgnoreFields(Instruction{}, "Line", "Text")

func TestAssemble(t *testing.T) {
	p := assemble(t, sample)
	want := []Instruction{
		{Op: Move, I: A0 + 1, K: Constant, Value: 7, Address: 0, Parcels: 1},
		{Op: SetLength, K: A0 + 1, Address: 1, Parcels: 1},
		{Op: Move, I: A0, K: Constant, Value: 6, Address: 2, Parcels: 1},
		{Op: Load, I: V0, J: A0, K: Constant, Value: math.MaxUint64, Address: 3, Parcels: 1},
		{Op: Load, I: S0 + 1, J: Constant, Value: 14, Address: 4, Parcels: 2},
		{Op: FloatMultiply, I: V0 + 1, J: S0 + 1, K: V0, Address: 6, Parcels: 1},
		{Op: Add, I: A0, J: A0 + 2, K: Constant, Value: 6, Address: 7, Parcels: 1},
		{Op: Store, I: V0 + 1, J: A0, K: A0 + 3, Address: 8, Parcels: 1},
		{Op: JumpNonzero, J: A0, K: Constant, Value: 2, Address: 9, Parcels: 2},
		{Op: Exit, Address: 11, Parcels: 1},
	}
	if diff := cmp.Diff(want, p.Code, butSource); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]Array{"X": {0, 7}, "Y": {7, 7}, "K": {14, 3}}, p.Arrays); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]uint64{0, math.Float64bits(1.5), math.MaxUint64 - 1, 8}, p.Data[13:]); diff != "" {
		t.Error(diff)
	}
	for _, word := range p.Data[:7] {
		if x := math.Float64frombits(word); x < 1 || x >= 2 {
			t.Errorf("RAND gave %v", x)
		}
	}
}

func TestEveryFormIsReached(t *testing.T) {
	fill := strings.NewReplacer("Cj", "3", "Ck", "3", "Lk", "TOP", "i", "1", "j", "2", "k", "3")
	for _, f := range forms {
		text := fill.Replace(f.result + " " + f.operand)
		if got := assemble(t, "TOP "+text+"\nEX").Code[0].Op; got != f.op {
			t.Errorf("%s is operation %d, want %d", text, got, f.op)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	want := assemble(t, sample)
	for name, text := range map[string]string{
		"CRLF":         replace("\n", "\r\n"),
		"CR":           replace("\n", "\r"),
		"BOM":          "\ufeff" + sample,
		"UTF-16":       string(wide),
		"lower case":   strings.ToLower(sample),
		"tabs":         replace("   ", "\t"),
		"hard spaces":  replace(" ", "\u00a0"),
		"blank lines":  replace("\n", "\n \n"),
		"indented":     replace("\n", "\n  "),
		"not indented": replace("\n        ", "\n"),
		"no last end":  strings.TrimSpace(sample),
		"colons":       replace("LOOP    A0", "LOOP:\nA0", "X       RAND", "X: RAND"),
		"spaced":       replace("S1*FV0", "S1 *F V0", ",A0,", ", A0, ", "X+N-1", "X + N - 1", "K,0", "K , 0"),
		"tight":        replace("N       =       ", "N="),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, assemble(t, text), butSource); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"", "k.cal has no instructions"},
		{"A1 1", "k.cal:1: the kernel would run past its last instruction"},
		{"\nV2 S1*V1", `k.cal:2: "V2 S1*V1" is not an instruction: V2 takes`},
		{"V8 V1+FV2", ":1: there is no register V8"},
		{"V1 V1+FV9", ":1: there is no register V9"},
		{"A1 B64", ":1: there is no register B64"},
		{"VL 64", "VL takes Ak"},
		{"JAX LOOP", `:1: "JAX LOOP" is not an instruction`},
		{"CRM", `:1: "CRM" is not an instruction`},
		{"EX now", ":1: EX takes no operand"},
		{"A1 1X\nEX", `:1: "1X" is neither`},
		{"V0 ,A0,1 load\nEX", `:1: "1 LOAD" is more than one word; a comment starts with ;`},
		{"BSS (2+3)*4\nEX", `:1: in "(2+3)*4": an expression has no parentheses`},
		{"A1 1+\nEX", ":1: in \"1+\": a number or a name is missing"},
		{"A1 1.5\nEX", ":1: 1.5 is not an integer"},
		{"S1 1E999\nEX", ":1: 1E999 is too large"},
		{"S1 S1<65\nEX", ":1: a shift of 65 places"},
		{"EX\nA1 X\nEX", `:2: X is not defined`},
		{"N = M\nM = 1", `:1: M is not defined`},
		{"J NOWHERE", ":1: NOWHERE is not defined"},
		{"X BSS 1\nJ X", ":2: X, on line 1, labels no instruction"},
		{"J DONE\nDONE:", ":1: DONE, on line 2, labels no instruction"},
		{"TOP A1 TOP\nEX", ":1: TOP labels an instruction"},
		{"X BSS 1\nx = 2", ":2: X is already defined on line 1"},
		{"S1 BSS 1", `:1: "S1" cannot be a name`},
		{"J = 1", `:1: "J" cannot be a name`},
		{"= 1", ":1: = needs a name"},
		{"N = 1/0", "divides by zero"},
		{"N = 65536*65536", "past the limit"},
		{"N = 99999999999999999999", "the limit of a number"},
		{"X BSS -1", ":1: BSS of -1 words"},
		{"X CON 1,,2\nEX", ":1: a number or a name is missing"},
		{fmt.Sprintf("X BSS %d\nCON 1", MaxWords), ":2: a kernel has at most 262144 words"},
		{strings.Repeat("PASS\n", MaxInstructions+1), ":16385: a kernel has at most 16384 instructions"},
		{strings.Repeat("\n", MaxBytes+1), "longer than a kernel's limit"},
		{"\x7fELF\x00\x1b", `:1: "\x7fELF\x00\x1b" is not an instruction`},
	} {
		if _, err := Assemble("k.cal", strings.NewReader(c.source)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.source, err, c.want)
		}
	}
}

// FuzzAssemble checks that a fault is placed on a line, and that what is accepted is well formed.
func FuzzAssemble(f *testing.F) {
	f.Add(sample)
	f.Add("top: s1 1.5e3\r\nv1,a2 s1\r\nb7 a1\r\n3,a1 s1\r\nj top")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Assemble("k.cal", strings.NewReader(text))
		if fault, ok := errors.AsType[*Error](err); ok && (fault.Line < 1 || fault.Line > len(text)) {
			t.Fatalf("%v is on no line", err)
		}
		if err != nil {
			return
		}
		for _, in := range p.Code {
			if max(in.I, in.J, in.K) >= V0+8 || Jump <= in.Op && in.Op <= JumpMinus && in.Value >= uint64(len(p.Code)) {
				t.Fatalf("%+v is malformed", in)
			}
		}
	})
}
