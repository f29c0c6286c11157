// Package hostlist reads lists of hosts, and deals ranks out to them.
//
// One grammar covers the spellings of Open MPI, MPICH, PBS and Slurm. Lines and
// commas separate entries, and an entry is
//
//	[USER@]NAME[:SLOTS] [SLOTS] [KEY=VALUE]...
//
// NAME may hold Slurm's ranges, as in n[08-10,15]. An IPv6 address needs
// brackets only before a colon. An entry without a count has one slot, and the
// slots of a host that is repeated add up.
package hostlist

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	maxNames = 1 << 16 // in a list, counting repeats and what ranges stand for
	maxSlots = 1 << 14 // of an entry
)

// A Host is a machine, and how many ranks it takes.
type Host struct {
	Name string // a name or an address, which no program can take for an option
	User string // to log in as, if not empty; no option either
	Port int    // of its sshd, if not 0

	Slots    int
	MaxSlots int // the most ranks that it may be given, if not 0
}

// Login returns the same text for two hosts if they are one account on one
// machine, going by their names.
func (h Host) Login() string {
	return fmt.Sprint(h.User, "@", strings.ToLower(h.Name), " ", h.Port)
}

// ParseFile returns the hosts in the text of a file, in the order of their first mention.
func ParseFile(path, text string) ([]Host, error) {
	hosts, line, err := parse(text)
	switch {
	case line > 0:
		return nil, fmt.Errorf("%s, line %d: %w", path, line, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return hosts, nil
}

// Parse is ParseFile for a list that was given as an argument or a variable.
func Parse(text string) ([]Host, error) {
	hosts, _, err := parse(text)
	return hosts, err
}

// parse returns with an error the number of the line at fault, or 0 if none is.
func parse(text string) (hosts []Host, line int, err error) {
	l := list{index: make(map[string]int)}
	for entries := range strings.Lines(tidy(text)) {
		line++
		for _, entry := range splitAtCommas(entries) {
			if err := l.add(strings.Fields(entry)); err != nil {
				return nil, line, err
			}
		}
	}
	switch {
	case len(l.hosts) == 0:
		return nil, 0, errors.New("no host is listed")
	case Slots(l.hosts) == 0:
		return nil, 0, errors.New("no host has a slot")
	}
	return l.hosts, 0, nil
}

// tidy leaves out comments, MPICH's bindings and the spaces round = or after
// a count's colon. Lines keep their numbers.
func tidy(text string) string {
	const blank = `[\t\p{Zs}]`
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = regexp.MustCompile(`(?m)(#|(^|`+blank+`)//).*|(?s:/\*.*?\*/)`).ReplaceAllStringFunc(text, func(comment string) string {
		return " " + strings.Repeat("\n", strings.Count(comment, "\n"))
	})
	text = regexp.MustCompile(`([^:]:)`+blank+`+(\d)`).ReplaceAllString(text, "$1$2")
	text = regexp.MustCompile(blank+`*=`+blank+`*`).ReplaceAllString(text, "=")
	return regexp.MustCompile(`(?i)`+blank+`binding=\S*`).ReplaceAllString(text, "")
}

// splitAtCommas splits at those that are outside brackets.
func splitAtCommas(line string) (entries []string) {
	start, inside := 0, false
	for i, c := range line {
		switch {
		case c == '[' || c == ']':
			inside = c == '['
		case c == ',' && !inside:
			entries, start = append(entries, line[start:i]), i+1
		}
	}
	return append(entries, line[start:])
}

type list struct {
	hosts []Host
	index map[string]int // into hosts, by login
	names int
}

func (l *list) add(words []string) error {
	if len(words) == 0 {
		return nil
	}
	h, err := parseEntry(words)
	if err != nil {
		return err
	}
	names, err := expand(h.Name, maxNames-l.names)
	if err != nil {
		return err
	}
	l.names += len(names)
	for _, h.Name = range names {
		i, repeated := l.index[h.Login()]
		if !repeated {
			l.index[h.Login()] = len(l.hosts)
			l.hosts = append(l.hosts, h)
			continue
		}
		known := &l.hosts[i]
		known.Slots += h.Slots
		known.MaxSlots = max(known.MaxSlots, h.MaxSlots)
		if err := known.checkSlots(); err != nil {
			return err
		}
	}
	return nil
}

func (h Host) checkSlots() error {
	if h.MaxSlots > 0 && h.Slots > h.MaxSlots {
		return fmt.Errorf("%s has %d slots, which is more than its max_slots of %d", h.Name, h.Slots, h.MaxSlots)
	}
	return nil
}
