package hostlist_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/hostlist/hostfile"
)

// spell returns the hosts in one of the spellings.
func spell(hosts []hostlist.Host) string {
	var entries []string
	for _, h := range hosts {
		entry := fmt.Sprint(h.Name, " ", h.Slots)
		if h.User != "" {
			entry = h.User + "@" + entry
		}
		if h.Port != 0 {
			entry += fmt.Sprint(" port=", h.Port)
		}
		if h.MaxSlots != 0 {
			entry += fmt.Sprint(" max_slots=", h.MaxSlots)
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, ", ")
}

func read(t *testing.T, text string) ([]hostlist.Host, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return hostfile.Read(path)
}

var spellings = map[string][]string{
	"a 2, b 1": {
		"a:2\nb\n",
		"a:2,b",
		" a : 2 , b ,",
		"a :2\nb: 1",
		"a slots=2\nb slots=1\n",
		"a\tSLOTS = 2\r\n\r\nb\r\n",
		"a cpu=2\rb count=1",
		"a\nb\nA\n",
		"a 2\nb\u00a01",
		"# the rack\na:2 # new\n  // b:9\n/* c\nd */ b",
		"a:2 binding=user:0,1\nb",
		"\ufeffa:2\nb",
		"\xff\xfea\x00:\x002\x00\r\x00\n\x00b\x00",
	},
	"fe80:: 4":                                     {"[fe80::]:4"},
	"n1.east 1, n1.west 2, n1 1":                   {"n1.east\nn1.west:2\nn1"},
	"n08 2, n09 2, n10 2, n15 2, gpu3 1":           {"n[08-10,15]:2,gpu3", "n[08-10,15] slots=2\ngpu[3]"},
	"r1b9 1, r1b10 1, r2b9 1, r2b10 1":             {"r[1-2]b[9-10]"},
	"10.0.0.1 1, 10.0.0.2 1":                       {"10.0.0.[1-2]"},
	"2001:db8::1 3, fe80::1%eth0 1, ::1:4 1":       {"[2001:db8::1]:2\n2001:DB8:0::1\n[fe80::1%eth0],::1:4", "2001:db8::1 slots=3\nfe80::1%eth0\n[::1:4]"},
	"ada@a 2, a 1, a 1 port=2222":                  {"ada@a:2,a,a port=2222", "a:2 user=ada\na\na port=2222", "a username=ada\na\nada@a\na port=2222"},
	"a 2 max_slots=8, b 4 max_slots=4, frontend 0": {"a slots=2 max_slots=8\nb max-slots=4\nfrontend slots=0"},
}

func TestEverySpellingGivesTheSameHosts(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range append(texts, want) {
			if hosts, err := read(t, text); err != nil || spell(hosts) != want {
				t.Errorf("%q gives %s, %v; want %s", text, spell(hosts), err, want)
			}
		}
	}
}

var mistakes = map[string]string{
	"a:x":                    `the number of slots is "x"`,
	"a:":                     `the number of slots is ""`,
	"a slots=-1":             `"-1": want a number from 0 to 16384`,
	"a:2 slots=2":            "given twice",
	"a slots=4 max_slots=2":  "more than its max_slots",
	"a slot=2":               `unknown setting "slot"`,
	"a b":                    `unexpected "b" after "a"`,
	"a,4":                    `"4" is not a host's name`,
	"10.0.0.256":             "not a host's name",
	"-oProxyCommand":         "not a host's name",
	"-l@a":                   "not a user's name",
	"@a":                     "not a user's name",
	"a;b":                    "not a host's name",
	"$(a)":                   "not a host's name",
	"fe80::1%a;b":            "not a host's name",
	":2":                     "not a host's name",
	"a port=70000":           "the port",
	"1:2:3:4:5:6:7:8:2":      "[ADDRESS]:SLOTS",
	"n[1-3":                  "not closed",
	"n[3-1]":                 "rising range",
	"n[]":                    "rising range",
	"n[0-4000000000]":        "at most 65536 names",
	"n[1-999][1-999][1-999]": "at most 65536 names",
	"/* a":                   "unexpected",
	strings.Repeat("n", 254): "at most 253 characters",
}

func TestAnErrorGivesTheLine(t *testing.T) {
	for text, want := range mistakes {
		_, err := read(t, "first\r\n/* two\nlines */\n"+text+"\nlast")
		if err == nil || !strings.Contains(err.Error(), "hosts, line 4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want line 4 and %q", text, err, want)
		}
	}
}

func TestAListOfNoUseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"# a\n": "no host is listed",
		"a:0":   "no host has a slot",
		strings.Repeat("a\n", hostlist.MaxNames+1): "at most 65536 names",
		strings.Repeat(" ", 4<<20+1):               "at most 4 MiB",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives the error %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		hosts, err := hostlist.Parse(text)
		if err != nil {
			return
		}
		for _, h := range hosts {
			if h.Name[0] == '-' || strings.HasPrefix(h.User, "-") || !hostlist.Only(h.User+h.Name, hostlist.NameBytes+"@:%") {
				t.Fatalf("%+v is not safe to give to ssh", h)
			}
			if h.Slots > hostlist.MaxSlots {
				return // no one entry spells it
			}
		}
		if again, err := hostlist.Parse(spell(hosts)); !slices.Equal(again, hosts) {
			t.Errorf("%s is read back as %s, %v", spell(hosts), spell(again), err)
		}
		_ = hostlist.SetSlots(hosts, text)
	})
}

func TestPlace(t *testing.T) {
	for _, c := range []struct {
		list   string
		ranks  int
		cyclic bool
		want   string
	}{
		{"a:2,b:2", 3, false, "aab"},
		{"a:4,b:4", 2, false, "aa"},
		{"a,b,c", 7, false, "aaabbcc"},
		{"a:0,b:1,c:3", 8, false, "bbcccccc"},
		{"a max_slots=1,b", 4, false, "abbb"},
		{"a:3,b", 4, true, "abaa"},
		{"a,b", 5, true, "ababa"},
		{"a max_slots=1,b:0", 2, false, "cannot place 2 ranks: the hosts' max_slots allow 1"},
	} {
		hosts, _ := hostlist.Parse(c.list)
		placed, err := hostlist.Place(hosts, c.ranks, c.cyclic)
		got := ""
		for _, i := range placed {
			got += hosts[i].Name
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestSetSlots(t *testing.T) {
	hosts, _ := hostlist.Parse("n[1-3]")
	if err := hostlist.SetSlots(hosts, "4(x2),3"); err != nil || spell(hosts) != "n1 4, n2 4, n3 3" {
		t.Errorf("got %s, %v", spell(hosts), err)
	}
	for _, bad := range []string{"", "4", "4(x4)", "4(x),1,1", "a,b,c"} {
		if hostlist.SetSlots(hosts, bad) == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}
