package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestCompletionOffersValues(t *testing.T) {
	const (
		files, onlyThese = cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveNoFileComp
		endings, folders = cobra.ShellCompDirectiveFilterFileExt, cobra.ShellCompDirectiveFilterDirs
	)
	for _, c := range []struct {
		line, want string
		directive  cobra.ShellCompDirective
	}{
		{"be", "bench", onlyThese},
		{"help conflict ", "simulate", onlyThese},
		{"bench lin", "linpack", onlyThese},
		{"bench echo li", "linpack", onlyThese},
		{"bench --html ", "html", endings},
		{"bench --dir ", "", folders},
		{"run --transport ", "tcp", onlyThese},
		{"run --simulate eth", "ethernet", files},
		{"run -n ", "", onlyThese},
		{"run --hostfile ", "", files},
		{"run -n 2 ", "", files},
		{"check --only disk,la", "disk,latency", onlyThese},
		{"solve ", "mtx", endings},
		{"predict --machine ips", "ipsc860", files},
		{"predict --machine ./", "", files},
		{"conflict simulate --kernel mu", "mul2", files},
		{"conflict measure --kernel ge", "gemm", onlyThese},
	} {
		out, err := execute(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(c.line, " ")...)...)
		words := strings.Fields(out)
		offered := c.want == "" && len(words) == 1 || slices.Contains(words, c.want)
		if err != nil || !offered || !slices.Contains(words, fmt.Sprint(":", c.directive)) {
			t.Errorf("after %q: got %q, %v; want %q and :%d", c.line, words, err, c.want, c.directive)
		}
	}
}
