package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

// Open reads the trace in a file.
func Open(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := Read(file)
	if _, named := errors.AsType[*os.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return t, err
}

// Read reads a trace. One that is cut short after its header gives what it has.
func Read(r io.Reader) (*Trace, error) {
	c, err := readContents(r)
	if err != nil {
		return nil, err
	}
	return c.decode()
}

// contents are the pieces of a file, put together.
type contents struct {
	Header
	simulation *Simulation
	marks      [][]mark // by machine
	streams    [][]byte // by rank
	whole      bool
}

var errCutHeader = errors.New("the trace is cut short within its header, and holds nothing")

func readContents(r io.Reader) (*contents, error) {
	in := pieceReader{r: bufio.NewReader(r)}
	if err := in.open(); err != nil {
		return nil, err
	}
	c := new(contents)
	for {
		at := in.offset
		piece, err := in.next()
		switch cut := errors.Is(err, io.ErrUnexpectedEOF); {
		case (cut || errors.Is(err, io.EOF)) && c.streams == nil:
			return nil, errCutHeader
		case errors.Is(err, io.EOF) || cut && !c.whole:
			return c, nil
		case c.whole:
			err = errors.New("something follows its end")
		case err == nil:
			err = c.add(piece[0], piece[1:])
		case !errors.Is(err, errChecksum):
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("the trace is damaged at byte %d: %w", at, err)
		}
	}
}

func (c *contents) add(kind byte, body []byte) error {
	if (kind == pieceHeader) != (c.streams == nil) {
		return errors.New("its header is out of place")
	}
	switch kind {
	case pieceHeader:
		if err := json.Unmarshal(body, &c.Header); err != nil {
			return err
		}
		if err := c.check(); err != nil {
			return err
		}
		c.marks, c.streams = make([][]mark, len(c.Machines)), make([][]byte, len(c.Placement))
	case pieceMark:
		var m mark
		if n, _ := binary.Decode(body, binary.LittleEndian, &m); n == 0 || uint(m.Machine) >= uint(len(c.marks)) || !m.isPossible() {
			return errors.New("a reading of the clocks is impossible")
		}
		c.marks[m.Machine] = append(c.marks[m.Machine], m)
	case pieceStreams:
		for rest := bytes.NewBuffer(body); rest.Len() > 0; {
			rank, rankErr := binary.ReadUvarint(rest)
			n, err := binary.ReadUvarint(rest)
			if cmp.Or(rankErr, err) != nil || rank >= uint64(len(c.streams)) || n > uint64(rest.Len()) {
				return errors.New("a piece has an impossible rank or length")
			}
			c.streams[rank] = appendDoubling(c.streams[rank], rest.Next(int(n)))
		}
	case pieceSimulation:
		c.simulation = new(Simulation)
		if err := json.Unmarshal(body, c.simulation); err != nil {
			return err
		}
		return checkPlaces(c.simulation.Hosts, len(c.streams), len(c.streams))
	case pieceEnd:
		c.whole = true
	default:
		return fmt.Errorf("a piece is of the unknown kind %#x", kind)
	}
	return nil
}

// appendDoubling is append, whose own steps would copy a long stream five times.
func appendDoubling(stream, more []byte) []byte {
	if n := len(stream) + len(more); n > cap(stream) {
		stream = append(huge.List[byte](n + len(stream))[:0], stream...)
	}
	return append(stream, more...)
}

func (h *Header) check() error {
	ranks := len(h.Placement)
	if ranks < 1 || ranks > MaxRanks {
		return fmt.Errorf("it has %d ranks, and a trace has 1 to %d", ranks, MaxRanks)
	}
	if len(h.Machines) > ranks || slices.ContainsFunc(h.Machines, func(m Machine) bool { return m.Cores < 1 || m.Cores > 1<<20 }) {
		return errors.New("its machines are impossible")
	}
	return cmp.Or(checkPlaces(h.Placement, ranks, len(h.Machines)), checkPlaces(h.Hosts, ranks, ranks))
}

// checkPlaces checks that places is nil, or gives each rank a number below limit.
func checkPlaces(places []int32, ranks, limit int) error {
	if places != nil && (len(places) != ranks || slices.Min(places) < 0 || int(slices.Max(places)) >= limit) {
		return errors.New("the placement of its ranks is impossible")
	}
	return nil
}

// A pieceReader checks a file's framing.
type pieceReader struct {
	r      io.Reader
	offset int64
	sum    uint32
	buffer bytes.Buffer // it grows only as bytes arrive, whatever a length says
}

// open reads the magic and the version.
func (p *pieceReader) open() error {
	opening, err := p.read(len(magic) + 4)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case !strings.HasPrefix(magic, string(opening[:min(len(opening), len(magic))])):
		return errors.New(describeStranger(opening))
	case err != nil:
		return errCutHeader
	}
	switch v := binary.LittleEndian.Uint32(opening[len(magic):]); {
	case v > version:
		return fmt.Errorf("the trace is of version %d, and this release reads up to version %d: use a newer parley", v, version)
	case v == 0:
		return errors.New("the trace is damaged: its version is 0")
	}
	p.sum = checksum(0, opening[len(magic):])
	return nil
}

func describeStranger(opening []byte) string {
	switch text := string(opening); {
	case strings.Contains(text, "\x89Parley") || strings.Contains(text, "\ufffdParley"):
		return "the trace is damaged: it seems to have been copied or saved as text"
	case strings.HasPrefix(text, "\x1f\x8b"), strings.HasPrefix(text, "\x28\xb5\x2f\xfd"), strings.HasPrefix(text, "\xfd7zXZ"):
		return "the file is compressed: unpack it first"
	}
	return "the file is not a Parley trace, as parley run --trace writes"
}

var errChecksum = errors.New("a checksum does not match")

// next returns a piece, which is not empty, and is valid until the next call.
func (p *pieceReader) next() ([]byte, error) {
	head, err := p.readChecked(4)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(head)
	if length == 0 || length > maxPiece {
		return nil, errChecksum
	}
	piece, err := p.readChecked(int(length))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return piece, err
}

// readChecked reads n bytes, and the checksum after them.
func (p *pieceReader) readChecked(n int) ([]byte, error) {
	b, err := p.read(n + 4)
	if err != nil {
		return nil, err
	}
	if p.sum = checksum(p.sum, b[:n]); p.sum == binary.LittleEndian.Uint32(b[n:]) {
		return b[:n], nil
	}
	// A file whose machine has crashed may end in zeros that were never written.
	for b = b[n:]; len(bytes.TrimLeft(b, "\x00")) == 0; {
		if err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		b, err = p.read(batch)
	}
	return nil, errChecksum
}

// read fails as [io.ReadFull] does, and returns what there was.
func (p *pieceReader) read(n int) ([]byte, error) {
	p.buffer.Reset()
	got, err := io.CopyN(&p.buffer, p.r, int64(n))
	if p.offset += got; errors.Is(err, io.EOF) && got > 0 {
		err = io.ErrUnexpectedEOF
	}
	return p.buffer.Bytes(), err
}
