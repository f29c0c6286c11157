// Package pmi is a client of the PMI-1 wire protocol, which Hydra, Slurm's pmi2
// plugin and Flux serve. Flux's RFC 13 specifies it.
//
// A message is a line of name=value fields. The client speaks first, and has
// one request outstanding at most.
package pmi

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// Slurm reads a request in one piece of 1024 bytes, so it cannot take a
	// value as long as it says.
	maxPiece  = 512
	maxPieces = 1024
	maxLine   = 64 << 10
	// closeWait bounds the wait for a server that may be ending the job.
	closeWait = 500 * time.Millisecond
)

// A Client is a rank's connection to its launcher, which keeps a store of
// values for the job.
type Client struct {
	Rank, Size int
	Job        string // the name of the store

	conn  net.Conn
	piece int // the longest value

	mu      sync.Mutex // held from a request to its reply
	replies *bufio.Scanner
}

// Open starts a session over conn, a socket that the launcher has given to the
// rank. The client takes it over.
func Open(conn net.Conn, rank, size int) (*Client, error) {
	c := newClient(conn)
	c.Rank, c.Size = rank, size
	return c, c.init()
}

// OpenPort is [Open] for a connection to Hydra's PMI_PORT, where the process
// known as id has yet to learn its rank.
func OpenPort(conn net.Conn, id int) (*Client, error) {
	c := newClient(conn)
	_, err := c.call("initack", "cmd=initack pmiid=%d", id)
	settings := make(reply)
	for i := 0; i < 3 && err == nil; i++ { // size, rank and debug
		err = c.read("set", settings)
	}
	if err != nil {
		return c, err
	}
	var rankErr error
	c.Size, err = strconv.Atoi(settings["size"])
	if c.Rank, rankErr = strconv.Atoi(settings["rank"]); err != nil || rankErr != nil || c.Rank < 0 || c.Rank >= c.Size {
		return c, fmt.Errorf("PMI: the launcher makes this rank %.20q of %.20q", settings["rank"], settings["size"])
	}
	return c, c.init()
}

func newClient(conn net.Conn) *Client {
	c := &Client{conn: conn, replies: bufio.NewScanner(conn)}
	c.replies.Buffer(nil, maxLine)
	return c
}

func (c *Client) init() error {
	// Slurm matches this line as it stands. Hydra 5 answers with 1.2.
	r, err := c.call("response_to_init", "cmd=init pmi_version=1 pmi_subversion=1")
	if err != nil {
		return err
	}
	if r["pmi_version"] != "1" {
		return fmt.Errorf("PMI: the launcher speaks version %.20q, and Parley version 1", r["pmi_version"])
	}
	if r, err = c.call("maxes", "cmd=get_maxes"); err != nil {
		return err
	}
	limit, _ := strconv.Atoi(r["vallen_max"]) // which counts C's NUL
	if limit < 64 {
		return fmt.Errorf("PMI: the launcher's limit on values, %.20q, is too low", r["vallen_max"])
	}
	c.piece = min(limit-1, maxPiece)
	if r, err = c.call("my_kvsname", "cmd=get_my_kvsname"); err != nil {
		return err
	}
	if c.Job = r["kvsname"]; c.Job == "" || len(c.Job) > 256 {
		return fmt.Errorf("PMI: the launcher names the job %.300q", c.Job)
	}
	return nil
}

// A value is stored in pieces of text under numbered keys. Each starts with one
// of these marks, so that none is empty.
const more, last = "m", "z"

// Put stores a value, which all ranks can get after the next barrier. Each key
// may be put once, and must be a word of at most 48 letters, digits and dashes.
func (c *Client) Put(key string, value []byte) error {
	text := base64.RawURLEncoding.EncodeToString(value)
	for i := range maxPieces {
		mark, n := more, c.piece-len(more)
		if len(text) <= n {
			mark, n = last, len(text)
		}
		if _, err := c.call("put_result", "cmd=put kvsname=%s key=%s-%d value=%s%s", c.Job, key, i, mark, text[:n]); err != nil || mark == last {
			return err
		}
		text = text[n:]
	}
	return fmt.Errorf("PMI: the value of %s is too long", key)
}

// Get returns a value that was put before the last barrier.
func (c *Client) Get(key string) ([]byte, error) {
	var text []byte
	for i := range maxPieces {
		piece, err := c.get(fmt.Sprint(key, "-", i))
		if err != nil {
			return nil, err
		}
		if rest, ok := strings.CutPrefix(piece, last); ok {
			return base64.RawURLEncoding.AppendDecode(nil, append(text, rest...))
		}
		rest, ok := strings.CutPrefix(piece, more)
		if !ok || len(piece) > maxPiece {
			break
		}
		text = append(text, rest...)
	}
	return nil, fmt.Errorf("PMI: the value of %s is malformed", key)
}

// Mapping returns the launcher's own idea of which ranks share a machine, or ""
// if it gives none.
func (c *Client) Mapping() string {
	mapping, _ := c.get("PMI_process_mapping")
	return mapping
}

func (c *Client) get(key string) (string, error) {
	r, err := c.call("get_result", "cmd=get kvsname=%s key=%s", c.Job, key)
	if err != nil {
		return "", fmt.Errorf("%w (key %s)", err, key)
	}
	return r["value"], nil
}

// Barrier returns once every rank has called it.
func (c *Client) Barrier() error {
	_, err := c.call("barrier_out", "cmd=barrier_in")
	return err
}

// Close ends the session. Hydra takes a connection that closes in any other way
// for a crash, as it will this one if another call is still waiting.
func (c *Client) Close() {
	_ = c.conn.SetDeadline(time.Now().Add(closeWait))
	if c.mu.TryLock() {
		c.mu.Unlock()
		_, _ = c.call("finalize_ack", "cmd=finalize") // the rank's work is done, whatever the answer
	}
	c.conn.Close()
}

// Abort asks the launcher to end the job with the given exit status. It may be
// called while another call waits.
func (c *Client) Abort(status int) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(closeWait))
	_ = c.write("cmd=abort exitcode=%d", status) // there is no reply
}

// A reply holds the fields of a line.
type reply map[string]string

func (c *Client) call(want, format string, args ...any) (reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.write(format, args...); err != nil {
		return nil, fmt.Errorf("PMI: %w", err)
	}
	r := make(reply)
	return r, c.read(want, r)
}

// write sends a request in one piece, as Slurm needs.
func (c *Client) write(format string, args ...any) error {
	_, err := c.conn.Write(fmt.Appendf(nil, format+"\n", args...))
	return err
}

// read adds to r the fields of the next line, whose command must be want.
func (c *Client) read(want string, r reply) error {
	if !c.replies.Scan() {
		err := c.replies.Err()
		if err == nil {
			err = errors.New("the launcher has hung up")
		}
		return fmt.Errorf("PMI: awaiting %s: %w", want, err)
	}
	line := c.replies.Text()
	delete(r, "cmd")
	for field := range strings.FieldsSeq(line) {
		if name, value, ok := strings.Cut(field, "="); ok {
			r[name] = value
		}
	}
	// Hydra 4 gives a value even for a key that it lacks, so only rc tells.
	if rc, ok := r["rc"]; r["cmd"] != want || ok && rc != "0" {
		return fmt.Errorf("PMI: awaiting %s, got %.200q", want, line)
	}
	return nil
}
