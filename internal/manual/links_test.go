package manual

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got := parse("a.md", []byte("# The site's `MPI`\n\n## The site's MPI\n\nSave `a\nb` as [c](c.md#d):\n\n```go\nx\n```\n\n```\ny\n```\n\n| ![e](e.png) |\n|---|\n"))
	want := Page{
		Path:    "a.md",
		Blocks:  []Block{{8, "go", "x\n", "The site's MPI", "Save `a b` as [c](c.md#d):"}, {12, "", "y\n", "The site's MPI", ""}},
		Spans:   []string{"MPI", "a b"},
		Links:   []string{"c.md#d", "e.png"},
		Anchors: map[string]bool{"the-sites-mpi": true, "the-sites-mpi-1": true},
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLinksResolve(t *testing.T) {
	for _, page := range Pages(t) {
		for _, link := range page.Links {
			u, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", page.Path, err)
				continue
			} else if u.IsAbs() {
				continue
			}
			target := path.Join(path.Dir(page.Path), cmp.Or(u.Path, path.Base(page.Path)))
			if _, err := os.Stat(filepath.Join(Root(t), target)); err != nil {
				t.Errorf("%s links to %s, and there is no %s", page.Path, link, target)
			} else if u.Fragment != "" && !Read(t, target).Anchors[u.Fragment] {
				t.Errorf("%s links to %s, and %s has no such heading", page.Path, link, target)
			}
		}
	}
}
