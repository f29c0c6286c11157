package mtx_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/sparse/mtx"
)

const (
	general   = "%%MatrixMarket matrix coordinate real general\n"
	symmetric = "%%MatrixMarket matrix coordinate real symmetric\n"
	clean     = symmetric + "2 2 3\n1 1 4\n2 1 -0.25\n2 2 1e-100\n"
)

func zipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func spellings() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	return map[string]string{
		"clean":           clean,
		"gzip":            zipped(clean),
		"UTF-8 mark":      "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            replace("\n", "\r\n") + "\x1a",
		"CR":              replace("\n", "\r"),
		"upper case":      strings.ToUpper(clean),
		"one percent":     clean[1:],
		"spacing":         "\n  " + replace(" ", " \t ", "\n", " \n\n  "),
		"comments":        "% first\n" + replace("4\n", "4 % four\n", "\n", "\n%\n# caf\xe9\n"),
		"no last newline": strings.TrimSpace(clean),
		"Fortran":         replace("-0.25", "-.25D+00", "1e-100", "1.0-100"),
		"float indices":   replace("2 1 ", "2.0e+00 1.0 "),
		"upper triangle":  replace("2 1 ", "1 2 "),
		"Hermitian":       replace("symmetric", "Hermitian"),
		"duplicates":      general + "2 2 6\n2 2 1e-100\n1 2 -.25\n1 1 3\n2 1 -.25\n1 1 1\n1 2 0\n",
		"array":           "%%MatrixMarket matrix array real general\n2 2\n4\n-.25\n-.25\n1e-100\n",
		"symmetric array": "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-.25\n1e-100\n",
	}
}

func wantMatrix(t *testing.T, name, text string, want mat.Matrix) {
	t.Helper()
	if got, err := mtx.Read(iotest.OneByteReader(strings.NewReader(text))); err != nil {
		t.Errorf("%s: %v", name, err)
	} else if !mat.Equal(got, want) {
		t.Errorf("%s: got\n%v", name, mat.Formatted(got))
	}
}

func TestSpellings(t *testing.T) {
	for name, text := range spellings() {
		wantMatrix(t, name, text, mat.NewDense(2, 2, []float64{4, -0.25, -0.25, 1e-100}))
	}
}

func TestKinds(t *testing.T) {
	for text, want := range map[string]*mat.Dense{
		"array integer general\n2 3\n1\n2\n3\n4\n0\n6":    mat.NewDense(2, 3, []float64{1, 3, 0, 2, 4, 6}),
		"array real skew-symmetric\n3 3\n1\n2\n3":         mat.NewDense(3, 3, []float64{0, -1, -2, 1, 0, -3, 2, 3, 0}),
		"coordinate real skew-symmetric\n2 2 1\n2 1 5":    mat.NewDense(2, 2, []float64{0, -5, 5, 0}),
		"coordinate pattern symmetric\n2 2 2\n2 1\n2 1\n": mat.NewDense(2, 2, []float64{0, 1, 1, 0}),
	} {
		wantMatrix(t, text, "%%MatrixMarket matrix "+text, want)
	}
}

func TestWarnings(t *testing.T) {
	r, err := mtx.NewReader(strings.NewReader(symmetric + "2 2 4\n2 1 1\n2 1 -1\n1 1 1\n1 1 1"))
	if err != nil {
		t.Fatal(err)
	}
	if m, err := r.Read(); err != nil || m.NonZeros() != 1 || r.Duplicates != 2 || !r.Unterminated {
		t.Errorf("got %v, %v and %+v", m, err, r)
	}
}

func refusals() map[string]string {
	var archive strings.Builder
	_ = tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "a/a.mtx"})
	one := general + "2 2 1\n"
	return map[string]string{
		"":                                   "empty",
		"1 1 1\n":                            "line 1: not a Matrix Market file",
		zipped(archive.String()):             "tar archive",
		"BZh91AY":                            "bzip2",
		"title\n 5 1 1 3 0\nRUA  5 5 13 0\n": "Harwell-Boeing",
		"%%MatrixMarket vector coordinate real general\n":    `holds a "vector"`,
		"%%MatrixMarket matrix coordinate complex general\n": "complex",
		"%%MatrixMarket matrix coordinate real\n":            "incomplete",
		"%%MatrixMarket matrix array pattern general\n":      "cannot be a pattern",
		general + "% only\n":                                 "cut off: it ends at line 2, before its size line",
		general + "2 2\n":                                    "line 2: the size line",
		general + "2 -2 1\n":                                 "line 2: the size line",
		general + "3000000000 3000000000 1\n":                "too large",
		general + "2 2 999999999999\n1 1 1\n":                "before entry 2 of 999999999999",
		general + "2 2 3\n1 1 1\n2":                          "cut off",
		symmetric + "2 3 1\n":                                "not square",
		symmetric + "2 2 2\n2 1 1\n1 2 1\n":                  "line 4: this entry and that of line 3",
		one + "0 1 1\n":                                      "counts from 1",
		one + "1 3 1\n":                                      "line 3: the column is 3",
		one + "1.5 1 1\n":                                    "whole number",
		one + "1 1\n":                                        "value is missing",
		one + "1 1 1 2\n":                                    "more on it",
		one + "1 1 1,5\n":                                    `"1,5"`,
		one + "1 1 1-2\n":                                    `"1-2"`,
		one + "1 1 1.5\x00\x00":                              "may be cut off",
		one + "1 1 NaN\n":                                    "line 3: the value is NaN",
		one + "1 1 -nan\n":                                   "the value is NaN",
		one + "1 1 1e999\n":                                  "infinite",
		one + "1 1 1\n2 2 1\n":                               "line 4: found",
		general + "1 1 2\n1 1 1e308\n1 1 1e308\n":            "add up to infinity",
		zipped(clean)[:len(zipped(clean))-3]:                 "cut off",
		zipped(clean)[:len(zipped(clean))-8] + "01234567":    "checksum",
		strings.Replace(clean, " sym", " skew-sym", 1):       "nothing on its diagonal",
	}
}

func TestRefusals(t *testing.T) {
	cases := refusals()
	cases[general+strings.Repeat("%", 1<<21)] = "line 2 is longer"
	for text, want := range cases {
		if _, err := mtx.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for _, whole := range []string{clean, zipped(clean)} {
		for n := range len(whole) {
			if r, err := mtx.NewReader(strings.NewReader(whole[:n])); err == nil {
				if _, err := r.Read(); err == nil && !r.Unterminated {
					t.Errorf("%q is read without a word", whole[:n])
				}
			}
		}
	}
}

func TestWriteKeepsEveryBit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, 7*300)
	for i := range values {
		values[i] = math.Ldexp(r.NormFloat64(), r.IntN(2100)-1080)
	}
	for _, m := range []mat.Matrix{mat.NewDense(7, 300, values), mat.NewVecDense(len(values), values), mat.NewBandDense(300, 300, 2, 4, values)} {
		var text strings.Builder
		if err := mtx.Write(&text, m); err != nil {
			t.Fatal(err)
		}
		wantMatrix(t, fmt.Sprintf("%T", m), text.String(), m)
	}
}

// FuzzRead checks that whatever is read is finite, and is read again once written.
func FuzzRead(f *testing.F) {
	for _, text := range spellings() {
		f.Add([]byte(text))
	}
	for text := range refusals() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := mtx.NewReader(bytes.NewReader(data))
		if err != nil || r.Header.Bytes() > 1<<20 {
			return
		}
		m, err := r.Read()
		if err != nil {
			return
		}
		var text bytes.Buffer
		if err := mtx.Write(&text, m); err != nil {
			t.Fatal(err)
		}
		again, err := mtx.Read(&text)
		if err != nil || again.NonZeros() != m.NonZeros() {
			t.Fatalf("%d entries come back as %v, %v", m.NonZeros(), again, err)
		}
		m.DoNonZero(func(i, j int, value float64) {
			if again.At(i, j) != value || value == 0 || math.IsInf(value, 0) {
				t.Fatalf("(%d, %d) is %v, and then %v", i, j, value, again.At(i, j))
			}
		})
	})
}

func BenchmarkRead(b *testing.B) {
	const n = 100_000
	values := make([]float64, 7*n)
	for i := range values {
		values[i] = math.Sin(float64(i))
	}
	var text bytes.Buffer
	if err := mtx.Write(&text, mat.NewBandDense(n, n, 3, 3, values)); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := mtx.Read(bytes.NewReader(text.Bytes())); err != nil {
			b.Fatal(err)
		}
	}
}

func ExampleRead() {
	m, err := mtx.Read(strings.NewReader(`%%MatrixMarket matrix coordinate real symmetric
2 2 2
1 1 4
2 1 -1
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(m))
	// Output:
	// ⎡ 4  -1⎤
	// ⎣-1   0⎦
}

func ExampleReader() {
	r, err := mtx.NewReader(strings.NewReader("%%MatrixMarket matrix array real general\n100000 100000\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("reading would take %.0f GB\n", r.Header.Bytes()/1e9)
	// Output: reading would take 280 GB
}

func ExampleWrite() {
	if err := mtx.Write(os.Stdout, mat.NewVecDense(2, []float64{0.1, -3})); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix array real general
	// 2 1
	// 0.1
	// -3
}
