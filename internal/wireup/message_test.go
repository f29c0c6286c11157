package wireup

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(message{header{Kind: kindAbort, Rank: 3, Status: 7}, "cause"}.encode())
	f.Add([]byte{protocolVersion, 0, 0, 0, 1})
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, packet []byte) {
		if m, err := decode(packet); err == nil && !bytes.Equal(m.encode(), packet) {
			t.Errorf("%q decodes to %v, which encodes to %q", packet, m, m.encode())
		}
	})
}

func TestALongTextIsCutToFit(t *testing.T) {
	packet := message{text: strings.Repeat("x", 2*maxText)}.encode()
	m, err := decode(packet)
	if err != nil || len(packet) > maxMessage || !strings.HasSuffix(m.text, "x"+cutMark) {
		t.Errorf("a packet of %d bytes decodes with error %v", len(packet), err)
	}
}
