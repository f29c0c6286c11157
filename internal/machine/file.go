package machine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// Version is that of a profile's file, which gives it as "profile".
const Version = 1

// A profileFile is a Machine as JSON.
type profileFile struct {
	Profile      whole        `json:"profile"`
	Name         string       `json:"name,omitempty"`
	About        string       `json:"about,omitempty"`
	Source       string       `json:"source,omitempty"`
	FlopRate     quantity     `json:"flop_rate,omitempty"`
	RanksPerHost *whole       `json:"ranks_per_host"`
	Hosts        whole        `json:"hosts,omitzero"`
	Topology     topologyFile `json:"topology"`
	Network      *linkFile    `json:"network"`
	Memory       *linkFile    `json:"memory"`
}

type topologyFile struct {
	Kind       string  `json:"kind"`
	Sides      []whole `json:"sides,omitempty"`
	Dimensions whole   `json:"dimensions,omitzero"`
	Arity      whole   `json:"arity,omitzero"`
	Taper      whole   `json:"taper,omitzero"`
}

type linkFile struct {
	// These two stand for one piece.
	Latency   quantity `json:"latency,omitempty"`
	Bandwidth quantity `json:"bandwidth,omitempty"`

	Pieces         []pieceFile `json:"pieces"`
	Gamma          quantity    `json:"gamma,omitempty"`
	Overhead       quantity    `json:"overhead,omitempty"`
	ByteOverhead   quantity    `json:"byte_overhead,omitempty"`
	SenderOverhead quantity    `json:"sender_overhead,omitempty"`
	Eager          quantity    `json:"eager_bytes,omitempty"`
	Buffer         quantity    `json:"buffer_bytes,omitempty"`
	Rate           quantity    `json:"rate,omitempty"`
	DuplexRate     quantity    `json:"duplex_rate,omitempty"`
	Burst          quantity    `json:"burst_bytes,omitempty"`
	Header         quantity    `json:"header_bytes,omitempty"`
	Packet         quantity    `json:"packet_bytes,omitempty"`
	Channels       whole       `json:"channels,omitzero"`
}

type pieceFile struct {
	From     quantity `json:"from_bytes"`
	Alpha    quantity `json:"alpha"`
	Beta     quantity `json:"beta"`
	Overhead quantity `json:"overhead,omitempty"`
}

// A quantity is a number in SI units, or a string that gives its unit. It is empty if absent.
type quantity = json.RawMessage

// A whole is a count, which may also be written as 16.0 or "16".
type whole int

func (n *whole) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(strings.Trim(string(text), `" `), 64)
	if err != nil || x != math.Trunc(x) || math.Abs(x) > math.MaxInt32 {
		return &json.UnmarshalTypeError{Value: string(text), Type: reflect.TypeFor[int]()}
	}
	*n = whole(x)
	return nil
}

func convert[To, From ~int](from []From) (to []To) {
	for _, n := range from {
		to = append(to, To(n))
	}
	return to
}

// MarshalJSON returns the profile's file.
func (m *Machine) MarshalJSON() ([]byte, error) {
	t := m.Topology
	return json.Marshal(profileFile{
		Version, m.Name, m.About, m.Source, optional(m.FlopRate), new(whole(m.RanksPerHost)), whole(m.Hosts),
		topologyFile{string(t.Kind), convert[whole](t.Sides), whole(t.Dimensions), whole(t.Arity), whole(t.Taper)},
		m.Network.file(), m.Memory.file(),
	})
}

func (l *Link) file() *linkFile {
	f := &linkFile{
		Gamma: optional(l.Gamma), Overhead: optional(l.Overhead), ByteOverhead: optional(l.ByteOverhead),
		SenderOverhead: optional(l.SenderOverhead), Buffer: optional(l.Buffer), Rate: optional(l.Rate), DuplexRate: optional(l.DuplexRate),
		Burst: optional(l.Burst), Header: optional(l.Header), Packet: optional(l.Packet), Channels: whole(l.Channels),
	}
	if l.Eager != Unlimited {
		f.Eager = number(l.Eager)
	}
	for _, p := range l.Pieces {
		f.Pieces = append(f.Pieces, pieceFile{number(p.From), number(p.Alpha), number(p.Beta), optional(p.Overhead)})
	}
	return f
}

// number leaves out the noise of rounding in the last digits.
func number[T int64 | float64](x T) quantity {
	return strconv.AppendFloat(nil, float64(x), 'g', 14, 64)
}

func optional[T int64 | float64](x T) quantity {
	if x == 0 {
		return nil
	}
	return number(x)
}

// IsProfile reports whether JSON text is meant as a profile, be it a sound one or not.
func IsProfile(text []byte) bool {
	var head struct {
		Profile, Topology json.RawMessage
		Results           json.RawMessage
		Network           json.RawMessage
	}
	return json.Unmarshal(text, &head) == nil && head.Results == nil && (head.Profile != nil || head.Topology != nil || head.Network != nil)
}

// Parse reads a profile's file, and validates it.
func Parse(text []byte) (*Machine, error) {
	// The version is read alone, since the rest of a newer file may have any shape.
	var head struct{ Profile whole }
	switch err := json.Unmarshal(text, &head); {
	case err != nil || head.Profile < 1:
		return nil, fmt.Errorf(`a profile is a JSON object with its version, as in {"profile": %d, ...}`, Version)
	case head.Profile > Version:
		return nil, fmt.Errorf("its version is %d, and this parley reads %d: use a newer parley", head.Profile, Version)
	}
	var f profileFile
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be the %s that stands there", e.Field, e.Value)
	} else if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	m, err := f.machine()
	if err != nil {
		return nil, err
	}
	return m, m.Validate()
}

func (f *profileFile) machine() (*Machine, error) {
	if f.Network == nil {
		return nil, errors.New(`it lacks a "network"`)
	}
	var r quantityReader
	m := &Machine{
		Name: f.Name, About: f.About, Source: f.Source, FlopRate: r.read("flop_rate", f.FlopRate, ParseFlopRate),
		RanksPerHost: int(*cmp.Or(f.RanksPerHost, new(whole(1)))), Hosts: int(f.Hosts), Memory: SharedMemory(), LacksMemory: f.Memory == nil,
	}
	t := f.Topology
	kind := Kind(strings.ToLower(strings.Join(strings.Fields(t.Kind), "-")))
	m.Topology = Topology{cmp.Or(kind, Switch), convert[int](t.Sides), int(t.Dimensions), int(t.Arity), int(t.Taper)}
	var networkErr, memoryErr error
	m.Network, networkErr = f.Network.link()
	if f.Memory != nil {
		m.Memory, memoryErr = f.Memory.link()
	}
	return m, cmp.Or(r.err, within("network", networkErr), within("memory", memoryErr))
}

func (f *linkFile) link() (Link, error) {
	var r quantityReader
	l := Link{
		Gamma: r.time("gamma", f.Gamma), Overhead: r.time("overhead", f.Overhead), ByteOverhead: r.time("byte_overhead", f.ByteOverhead),
		SenderOverhead: r.time("sender_overhead", f.SenderOverhead),
		Eager:          Unlimited, Buffer: r.size("buffer_bytes", f.Buffer), Packet: r.size("packet_bytes", f.Packet),
		Rate: r.read("rate", f.Rate, ParseRate), DuplexRate: r.read("duplex_rate", f.DuplexRate, ParseRate),
		Burst: r.size("burst_bytes", f.Burst), Header: r.size("header_bytes", f.Header), Channels: int(f.Channels),
	}
	if f.Eager != nil {
		l.Eager = r.size("eager_bytes", f.Eager)
	}
	switch {
	case f.Pieces == nil && f.Latency != nil && f.Bandwidth != nil:
		l.Pieces = []Piece{{Alpha: r.time("latency", f.Latency), Beta: 1 / r.read("bandwidth", f.Bandwidth, ParseRate)}}
		l.payHandshake()
	case f.Pieces == nil || f.Latency != nil || f.Bandwidth != nil:
		return l, errors.New(`give either "latency" and "bandwidth", or "pieces"`)
	}
	for i, p := range f.Pieces {
		piece := fmt.Sprintf("piece %d: ", i+1)
		if p.Alpha == nil || p.Beta == nil {
			return l, errors.New(piece + `it needs both "alpha" and "beta"`)
		}
		l.Pieces = append(l.Pieces, Piece{
			r.size(piece+"from_bytes", p.From), r.time(piece+"alpha", p.Alpha), r.time(piece+"beta", p.Beta), r.time(piece+"overhead", p.Overhead),
		})
	}
	return l, r.err
}

// A quantityReader keeps its first error.
type quantityReader struct{ err error }

func (r *quantityReader) read(name string, q quantity, parse func(string) (float64, error)) float64 {
	if q == nil {
		return 0
	}
	text := string(q)
	if q[0] == '"' {
		_ = json.Unmarshal(q, &text) // which has been read as JSON once
	}
	x, err := parse(text)
	r.err = cmp.Or(r.err, within(name, err))
	return x
}

func (r *quantityReader) time(name string, q quantity) float64 { return r.read(name, q, ParseTime) }

func (r *quantityReader) size(name string, q quantity) int64 {
	n := r.read(name, q, parseSize)
	if n >= math.MaxInt64 {
		return Unlimited
	}
	return int64(n)
}
