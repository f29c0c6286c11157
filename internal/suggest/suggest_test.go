package suggest

import "testing"

func TestQuestion(t *testing.T) {
	names := []string{"run", "echo", "linpack", "linpack-mixed", "fft1d", "fft2d"}
	for word, want := range map[string]string{
		"rnu":    "did you mean run?",
		"eccho":  "did you mean echo?",
		"ECHO":   "did you mean echo?",
		"lin":    "did you mean linpack or linpack-mixed?",
		"fft3d":  "did you mean fft1d or fft2d?",
		"ft2d":   "did you mean fft2d?",
		"banana": "",
		"x":      "",
		"":       "",
	} {
		if got := Question(word, names); got != want {
			t.Errorf("for %q: got %q, want %q", word, got, want)
		}
	}
}

func TestChoices(t *testing.T) {
	for word, want := range map[string]string{"tpc": "did you mean tcp?", "pigeon": "want shm, tcp"} {
		if got := Choices(word, []string{"shm", "tcp"}); got != want {
			t.Errorf("for %q: got %q, want %q", word, got, want)
		}
	}
}
