//go:build site

package mpi_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/transport/site/sitetest"
)

const inPlace = "site,in place"

var siteWays = map[string]way{
	"site":               {processes: true, site: true, each: 1},
	"site,two to a host": {processes: true, site: true, each: 2, made: true},
	inPlace:              {processes: true, site: true, each: 1},
}

// A job takes long to start under another MPI, so it runs every program of its size.
const everyProgram = "Every"

func init() {
	if name, wayName, _ := strings.Cut(os.Getenv(programVariable), "/"); name == everyProgram {
		ways[wayName] = siteWays[wayName]
		conform(everyProgram, func(r rank) {
			for _, name := range programsBySize()[r.Size()] {
				if must(r.Barrier()); r.Rank() == 0 {
					fmt.Println(name)
				}
				programs[name].run(r)
			}
		})
	}
}

func programsBySize() map[int][]string {
	names := make(map[int][]string)
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		for _, n := range programs[name].sizes {
			names[n] = append(names[n], name)
		}
	}
	return names
}

func TestSiteConformance(t *testing.T) {
	names := programsBySize()
	for _, wayName := range slices.Sorted(maps.Keys(siteWays)) {
		for _, n := range slices.Sorted(maps.Keys(names)) {
			if w := siteWays[wayName]; w.spansHosts(n) {
				t.Run(fmt.Sprintf("%s/%d", wayName, n), func(t *testing.T) {
					o := sitetest.Run(t, n, append(w.environ(), programVariable+"="+everyProgram+"/"+wayName,
						"PARLEY_TRANSPORT=site", fmt.Sprint("PARLEY_SITE_IN_PLACE=", wayName == inPlace))...)
					if o.Status != 0 || !slices.Equal(strings.Fields(o.Stdout), names[n]) {
						t.Fatalf("status %d, after starting:\n%s%s", o.Status, o.Stdout, o.Stderr)
					}
				})
			}
		}
	}
}
