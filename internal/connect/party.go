// Package connect makes the connections between the hosts of a job. Each starts
// with a TLS 1.3 handshake in which both ends prove the job's key, and goes on
// with a greeting that names the two ranks. Nothing that a stranger sends gets
// further than package crypto/tls.
//
// The kernel keeps a connection alive, so one fails when a host or link goes
// silent, and not when a process computes or is stopped.
package connect

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"time"
)

// A Key is the secret that the processes of one job share.
type Key [32]byte

// NewKey returns a random key.
func NewKey() (k Key) {
	_, _ = rand.Read(k[:]) // never fails
	return k
}

// DeriveKey returns the key of the named job, among those that share a secret.
func DeriveKey(secret []byte, job string) Key {
	return Key(must(hkdf.Key(sha256.New, secret, nil, "parley job "+job, len(Key{}))))
}

// String keeps the key out of messages.
func (Key) String() string { return "[key]" }

// must is for calls whose arguments are constants, as far as errors go.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ErrStranger is the error of a handshake with something that lacks the key.
var ErrStranger = errors.New("it does not hold this job's key")

// A Party is one process of a job, as its peers know it.
type Party struct {
	self     Greeting
	patience time.Duration
	tls      *tls.Config
}

// NewParty returns the party of the given rank. Its connections fail a little
// before they have been silent for the given time, of which four seconds is the
// least that the kernel can keep.
func NewParty(key Key, rank int, silence time.Duration) *Party {
	// Every party has the same certificate, whose private key follows from the job's.
	identity := DeriveKey(key[:], "identity")
	private := ed25519.NewKeyFromSeed(identity[:])
	public := private.Public().(ed25519.PublicKey)
	blank := new(x509.Certificate)
	certificate := must(x509.CreateCertificate(rand.Reader, blank, blank, public, private))
	return &Party{self: GreetingOf(rank), patience: silence * 3 / 4, tls: &tls.Config{
		MinVersion:         tls.VersionTLS13,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // no authority vouches for a peer; the next field does
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrStranger
			}
			return nil
		},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}}
}

// Patience returns how long the party bears silence.
func (p *Party) Patience() time.Duration { return p.patience }

// A Conn is an encrypted connection to a party that has proved the key.
type Conn struct {
	net.Conn
	Rank int

	carrier *carrier
}

// Within has the socket closed if ctx ends before stop is called. Stop reports
// whether it was in time.
func (c *Conn) Within(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { c.carrier.Close() })
}

// A carrier lies between TLS and the socket.
type carrier struct {
	net.Conn
	through io.ReadWriter
}

func (c *carrier) Read(b []byte) (int, error)  { return c.through.Read(b) }
func (c *carrier) Write(b []byte) (int, error) { return c.through.Write(b) }

// secure prepares the handshake of a new socket, as [tls.Client] or [tls.Server].
func (p *Party) secure(socket net.Conn, side func(net.Conn, *tls.Config) *tls.Conn) *Conn {
	if tcp, ok := socket.(*net.TCPConn); ok {
		// These fail on a socket that has been reset, and then so does the handshake.
		_ = tcp.SetKeepAliveConfig(keepAlive(p.patience))
		_ = limitRetransmission(tcp, p.patience)
	}
	c := &Conn{carrier: &carrier{socket, socket}}
	c.Conn = side(c.carrier, p.tls)
	return c
}

// keepAlive returns probes that fail within the limit. The kernel counts whole
// seconds, to which package net would round up.
func keepAlive(limit time.Duration) net.KeepAliveConfig {
	seconds := func(d time.Duration) time.Duration { return max(d.Truncate(time.Second), time.Second) }
	idle, interval := seconds(limit/3), seconds(limit/12)
	return net.KeepAliveConfig{Enable: true, Idle: idle, Interval: interval, Count: max(int((limit-idle)/interval), 1)}
}

// Divert hands the socket to a caller that will not block on it. From now on c
// only encrypts to through and decrypts from it, and a Read that meets a
// temporary error can be repeated.
//
// The caller must also notice when data goes unacknowledged, since the kernel
// cannot tell that from a stopped process whose buffers are full.
func (c *Conn) Divert(through io.ReadWriter) (*net.TCPConn, error) {
	socket := c.carrier.Conn.(*net.TCPConn)
	c.carrier.through = through
	return socket, errors.Join(socket.SetDeadline(time.Time{}), limitRetransmission(socket, 0))
}
