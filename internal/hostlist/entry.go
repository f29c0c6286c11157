package hostlist

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
)

const unset = -1

// parseEntry returns a host whose name has yet to be expanded and checked.
func parseEntry(words []string) (Host, error) {
	h := Host{Name: words[0], Slots: unset}
	var settings []string
	if at := strings.LastIndexByte(h.Name, '@'); at >= 0 {
		settings, h.Name = append(settings, "user="+h.Name[:at]), h.Name[at+1:]
	}
	if colon := strings.LastIndexByte(h.Name, ':'); colon > strings.LastIndexByte(h.Name, ']') && !isAddress(h.Name) {
		settings, h.Name = append(settings, "slots="+h.Name[colon+1:]), h.Name[:colon]
		if strings.Contains(h.Name, ":") && !strings.HasPrefix(h.Name, "[") {
			return Host{}, fmt.Errorf("cannot read %.80q: want NAME:SLOTS, or [ADDRESS]:SLOTS for IPv6", words[0])
		}
	}
	for _, word := range append(settings, words[1:]...) {
		if err := h.set(word); err != nil {
			return Host{}, err
		}
	}
	if h.Slots == unset {
		h.Slots = max(h.MaxSlots, 1)
	}
	return h, h.checkSlots()
}

// set applies one of the words that follow a name.
func (h *Host) set(word string) (err error) {
	key, value, found := strings.Cut(strings.TrimPrefix(word, ":"), "=")
	if !found && only(key, digits) {
		key, value = "slots", key
	} else if !found {
		return fmt.Errorf("unexpected %.80q after %.80q: want slots=N, or a comma or a new line before another host", word, h.Name)
	}
	switch strings.ReplaceAll(strings.ToLower(key), "-", "_") {
	case "slots", "cpu", "count":
		if h.Slots != unset {
			return fmt.Errorf("the slots of %.80q are given twice", h.Name)
		}
		h.Slots, err = number("the number of slots", value, 0, maxSlots)
	case "max_slots", "slots_max", "max_cpu", "cpu_max", "max_count", "count_max":
		h.MaxSlots, err = number("max_slots", value, 1, maxSlots)
	case "port":
		h.Port, err = number("the port", value, 1, math.MaxUint16)
	case "user", "username", "user_name":
		if h.User = value; !only(value, nameBytes+"@") || value[0] == '-' {
			err = fmt.Errorf("%.80q is not a user's name", value)
		}
	default:
		err = fmt.Errorf("unknown setting %.80q: want slots, max_slots, user or port", key)
	}
	return err
}

func number(what, text string, low, high int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s is %.80q: want a number from %d to %d", what, text, low, high)
	}
	return n, nil
}

const (
	digits    = "0123456789"
	nameBytes = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-"
	maxName   = 253 // as in DNS
)

// only reports whether text is made of one or more of the allowed bytes.
func only(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

var errTooMany = fmt.Errorf("a list has at most %d names, counting repeats", maxNames)

// expand returns the names that a pattern stands for, unless they number more
// than limit.
func expand(pattern string, limit int) ([]string, error) {
	if limit == 0 {
		return nil, errTooMany
	}
	if address, err := netip.ParseAddr(unbracket(pattern)); err == nil && (address.Zone() == "" || only(address.Zone(), nameBytes)) {
		return []string{address.String()}, nil
	}
	names, err := multiplyOut(pattern, limit)
	if err != nil {
		return nil, fmt.Errorf("in %.80q: %w", pattern, err)
	}
	for _, name := range names {
		// A resolver would take a lone number for an address.
		if !only(name, nameBytes) || name[0] == '-' || only(name, digits+".") && !isAddress(name) {
			return nil, fmt.Errorf("%.80q is not a host's name or address", name)
		}
	}
	return names, nil
}

func unbracket(text string) string {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return text[1 : len(text)-1]
	}
	return text
}

// multiplyOut expands a pattern's brackets, of which the leftmost varies slowest.
func multiplyOut(pattern string, limit int) ([]string, error) {
	names := []string{""}
	for pattern != "" {
		text, rest, opened := strings.Cut(pattern, "[")
		numbers := []string{""}
		if pattern = ""; opened {
			ranges, after, closed := strings.Cut(rest, "]")
			if !closed {
				return nil, errors.New("a bracket is not closed")
			}
			var err error
			if numbers, err = expandRanges(ranges, limit/len(names)); err != nil {
				return nil, err
			}
			pattern = after
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, n := range numbers {
				if len(name)+len(text)+len(n) > maxName {
					return nil, fmt.Errorf("a name has at most %d characters", maxName)
				}
				longer = append(longer, name+text+n)
			}
		}
		names = longer
	}
	return names, nil
}

// expandRanges expands a text such as 08-10,15. Leading zeros fix the width.
func expandRanges(text string, limit int) (numbers []string, err error) {
	for span := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 32)
		last, errLast := strconv.ParseUint(to, 10, 32)
		switch {
		case errFirst != nil || errLast != nil || last < first || len(from) > maxName:
			return nil, fmt.Errorf("%.80q is not a number or a rising range", span)
		case last-first >= uint64(limit-len(numbers)):
			return nil, errTooMany
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}
