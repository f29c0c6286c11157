package launch

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/parley-mpi/parley/internal/launch/cargo"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// describe writes what Run would start where. It contacts no host.
func (job Job) describe(sites []*site) error {
	var text strings.Builder
	for _, s := range sites {
		route := "this machine"
		if !s.local {
			route = quoteAll(job.sshCommand(s.Host))
		}
		fmt.Fprintf(&text, "%s: %s\n", cmp.Or(s.Name, "localhost"), route)
		for i, program := range job.Programs {
			ranks := s.ranksOf(i)
			if len(ranks) == 0 {
				continue
			}
			fmt.Fprintf(&text, "  %s: %s\n", placement.Describe(ranks), quoteAll(program.Args))
			find := program.origin
			if s.local {
				find = program.find
			}
			if path, err := find(); err != nil {
				return err
			} else if path != "" && !s.local {
				fmt.Fprintf(&text, "  copies %s unless it is there\n", cargo.Quote(path))
			}
		}
	}
	_, err := io.WriteString(job.DryRun, text.String())
	return err
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = cargo.Quote(word)
	}
	return strings.Join(quoted, " ")
}
