package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// screenOf returns all that a command writes to a terminal.
func screenOf(l *launched) string {
	screen, tty, err := pty.Open()
	if err != nil {
		unavailable(l.t, "opening a terminal", err)
	}
	defer screen.Close()
	l.Stdout, l.Stderr = tty, tty
	l.start()
	tty.Close()
	text, _ := io.ReadAll(screen) // its end is an error
	l.succeeds()
	return string(text)
}

var briefWork = []string{self(), "conflict", "simulate", "--kernel", "mul2", "--samples", "4"}

func TestOutputIsPlainOffATerminal(t *testing.T) {
	for _, args := range [][]string{briefWork, {self(), "machines"}, {self(), "help"}, benchArgs("echo", "--quick", "--size", "64")} {
		l := prepare(t, args).setenv("TERM=xterm-256color").succeeds()
		if text := l.stdout.String(); text == "" || strings.ContainsAny(text, "\x1b\r\b") || l.stderr.String() != "" {
			t.Errorf("%v wrote %q, and to standard error %q", args[1:], text, &l.stderr)
		}
	}
}

func TestTerminalsGetNoMoreThanTheyAllow(t *testing.T) {
	colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	if text := screenOf(prepare(t, briefWork).setenv("TERM=xterm-256color", "NO_COLOR=1")); text == "" || colour.MatchString(text) {
		t.Errorf("with NO_COLOR: %q", text)
	}
	if text := screenOf(prepare(t, briefWork).setenv("TERM=dumb")); strings.Contains(text, "\x1b") || strings.Contains(text, "measuring ") {
		t.Errorf("on a dumb terminal: %q", text)
	}
}
