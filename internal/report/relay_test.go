package report

import (
	"bytes"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func relayed(t testing.TB) []byte {
	var stream bytes.Buffer
	relay := NewRelay(&stream)
	relay.Progress(0.25)
	if err := relay.Show(example()); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func TestRelayInAnyChunks(t *testing.T) {
	for _, size := range []int{1, 7, 1 << 20} {
		var progress []float64
		follower := NewFollower(func(done float64) { progress = append(progress, done) })
		for chunk := range slices.Chunk(relayed(t), size) {
			if _, err := follower.Report(); err == nil {
				t.Fatal("got a report before the end")
			}
			if _, err := follower.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		got, err := follower.Report()
		if diff := cmp.Diff(example(), got); err != nil || diff != "" || !slices.Equal(progress, []float64{0.25, 1}) {
			t.Errorf("chunks of %d: error %v, progress %v, report (-want +got):\n%s", size, err, progress, diff)
		}
	}
}

func FuzzFollower(f *testing.F) {
	f.Add(relayed(f))
	f.Add([]byte("[0] {\"report\":{\"results\":[{\"test\":\"echo\",\"metric\":\"beta\"}]}}\nhello\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		follower := NewFollower(func(float64) {})
		if n, err := follower.Write(stream); err == nil && n != len(stream) {
			t.Errorf("wrote %d of %d bytes without an error", n, len(stream))
		}
		if r, err := follower.Report(); err == nil {
			if err := r.Page().WriteText(new(bytes.Buffer)); err != nil {
				t.Error(err)
			}
		}
	})
}
