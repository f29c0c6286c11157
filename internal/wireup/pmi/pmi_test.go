package pmi

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// A script is a launcher whose replies are ready. It records the requests.
type script struct {
	net.Conn
	replies  io.Reader
	requests []string
}

func newScript(replies ...string) *script {
	return &script{replies: strings.NewReader(strings.Join(replies, "\n") + "\n")}
}

func (s *script) Read(b []byte) (int, error)       { return s.replies.Read(b) }
func (s *script) SetDeadline(time.Time) error      { return nil }
func (s *script) SetWriteDeadline(time.Time) error { return nil }
func (s *script) Close() error                     { return nil }

func (s *script) Write(b []byte) (int, error) {
	s.requests = append(s.requests, string(b))
	return len(b), nil
}

// dialects has each launcher's replies to init, get_maxes, get_my_kvsname, put,
// barrier_in, a get, a get of an unknown key, and finalize.
var dialects = map[string]string{
	"Hydra 4": `cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0
cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024
cmd=my_kvsname kvsname=job
cmd=put_result rc=0 msg=success
cmd=barrier_out
cmd=get_result rc=0 msg=success value=zaGk
cmd=get_result rc=-1 msg=key_not_found value=unknown
cmd=finalize_ack`,
	"Hydra 5": `cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2
cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024
cmd=my_kvsname rc=0 kvsname=job
cmd=put_result rc=0
cmd=barrier_out tag=0
cmd=get_result rc=0 value=zaGk
cmd=get_result rc=1
cmd=finalize_ack rc=0`,
	"Flux, with other spacing": `cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1
cmd=maxes  rc=0 kvsname_max=64 keylen_max=64 vallen_max=1024 
rc=0 kvsname=job cmd=my_kvsname
cmd=put_result rc=0` + "\r" + `
cmd=barrier_out rc=0
cmd=get_result rc=0 value=zaGk
cmd=get_result rc=4`,
}

func TestASessionInEachDialect(t *testing.T) {
	const want = `cmd=init pmi_version=1 pmi_subversion=1
cmd=get_maxes
cmd=get_my_kvsname
cmd=put kvsname=job key=mine-0 value=zaGk
cmd=barrier_in
cmd=get kvsname=job key=theirs-0
cmd=get kvsname=job key=PMI_process_mapping
cmd=finalize
`
	for name, replies := range dialects {
		launcher := newScript(replies)
		c, err := Open(launcher, 1, 2)
		if err != nil || c.Put("mine", []byte("hi")) != nil || c.Barrier() != nil {
			t.Fatalf("%s: %v after %q", name, err, launcher.requests)
		}
		if value, err := c.Get("theirs"); string(value) != "hi" || c.Mapping() != "" {
			t.Errorf("%s: got %q, %v", name, value, err)
		}
		if c.Close(); strings.Join(launcher.requests, "") != want {
			t.Errorf("%s was asked %q", name, launcher.requests)
		}
	}
}

const opening = "cmd=response_to_init pmi_version=1\ncmd=maxes vallen_max=1024\ncmd=my_kvsname kvsname=job"

func TestPortMode(t *testing.T) {
	launcher := newScript("cmd=initack", "cmd=set size=8", "cmd=set rank=5", "cmd=set debug=0", opening)
	c, err := OpenPort(launcher, 3)
	if err != nil || c.Rank != 5 || c.Size != 8 || launcher.requests[0] != "cmd=initack pmiid=3\n" {
		t.Errorf("rank %d of %d after %q: %v", c.Rank, c.Size, launcher.requests, err)
	}
}

func TestLongValuesGoInPiecesThatSlurmCanRead(t *testing.T) {
	for _, n := range []int{0, 383, 384, 5000} {
		value := bytes.Repeat([]byte{0, '\n', ' ', '\\', 255}, n)[:n]
		writer := newScript(opening, strings.Repeat("cmd=put_result\n", 20))
		c, _ := Open(writer, 0, 1)
		if err := c.Put("key", value); err != nil {
			t.Fatal(err)
		}
		replies := []string{opening}
		for _, request := range writer.requests[3:] {
			fields := strings.Fields(request)
			if len(request) > 1024 || len(fields) != 4 || strings.Contains(request, `\`) {
				t.Errorf("asked %q", request)
			}
			replies = append(replies, "cmd=get_result "+fields[3])
		}
		c, _ = Open(newScript(replies...), 0, 1)
		if got, err := c.Get("key"); err != nil || !bytes.Equal(got, value) {
			t.Errorf("%d bytes come back as %d: %v", n, len(got), err)
		}
	}
}

func TestBadRepliesAreNamed(t *testing.T) {
	for replies, want := range map[string]string{
		"cmd=response_to_init pmi_version=2":                         `version "2"`,
		"cmd=response_to_init rc=-1 msg=no":                          "msg=no",
		"HTTP/1.1 400 Bad Request":                                   "HTTP",
		"cmd=response_to_init pmi_version=1":                         "hung up",
		"cmd=response_to_init pmi_version=1\ncmd=maxes vallen_max=0": "too low",
		strings.Repeat("x", 2*maxLine):                               "too long",
	} {
		if _, err := Open(newScript(replies), 0, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q gives %v, want an error with %q", replies, err, want)
		}
	}
}

// Whatever the launcher says, the client returns, and each request is one line.
func FuzzClient(f *testing.F) {
	for _, replies := range dialects {
		f.Add(replies, false)
		f.Add("cmd=initack\ncmd=set size=2\ncmd=set rank=1\ncmd=set debug=0\n"+replies, true)
	}
	f.Fuzz(func(t *testing.T, replies string, port bool) {
		launcher := newScript(replies)
		open := func() (*Client, error) { return Open(launcher, 0, 1) }
		if port {
			open = func() (*Client, error) { return OpenPort(launcher, 0) }
		}
		c, err := open()
		if err != nil {
			return
		}
		if c.Rank < 0 || c.Rank >= c.Size {
			t.Errorf("rank %d of %d", c.Rank, c.Size)
		}
		if c.Put("key", make([]byte, 100)) == nil && c.Barrier() == nil {
			_, _ = c.Get("key")
		}
		c.Mapping()
		c.Abort(1)
		c.Close()
		for _, request := range launcher.requests {
			if len(request) > 1024 || strings.IndexByte(request, '\n') != len(request)-1 {
				t.Errorf("asked %q", request)
			}
		}
	})
}
