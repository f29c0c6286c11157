package wireup

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(abortMessage(3, 7, "cause").encode())
	f.Add([]byte{protocolVersion, 0, 0, 0, 1})
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, stream []byte) {
		m, err := decode(bytes.NewReader(stream))
		if err != nil {
			return
		}
		if again, err := decode(bytes.NewReader(m.encode())); err != nil || again != m {
			t.Errorf("%q decodes to %v, which comes back as %v, %v", stream, m, again, err)
		}
	})
}

func TestALongCauseIsCutToFit(t *testing.T) {
	m, err := decode(bytes.NewReader(abortMessage(0, 1, strings.Repeat("x", 2*maxText)).encode()))
	if err != nil || len(m.text) != maxCause || !strings.HasSuffix(m.text, "x"+cutMark) {
		t.Errorf("a cause decodes to %d bytes, with error %v", len(m.text), err)
	}
}
