//go:build browser

package report

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report/page"
)

var (
	savedPage = flag.String("page", "", "also load this HTML `file`")
	pictures  = flag.String("pictures", "", "save screenshots in this `directory`")
)

const hostile = `<script>console.error(1)</script><img src="file:///absent">`

func heatMaps() *page.Page {
	p := &page.Page{Title: hostile}
	for _, n := range []int{6, 100} {
		h := page.HeatMap{Title: hostile, Unit: "B/s", Marked: func(i, j int) bool { return i == 1 && j == 4 }}
		for i := range n {
			h.Rows, h.Values = append(h.Rows, "node"+strconv.Itoa(i)), append(h.Values, nil)
			for j := range n {
				h.Values[i] = append(h.Values[i], 1e8*float64(1+i*j%11))
			}
		}
		h.Rows[0], h.Columns = "<script>", h.Rows
		p.Add("Links", h, page.Code(hostile))
	}
	return p
}

func TestInABrowser(t *testing.T) {
	r := varied(hostile)
	c := Compare([]*Runs{{Name: hostile, reports: []*Report{r}}, {Name: "other", reports: []*Report{example()}}})
	traced := TracePage(analysed(renamed(ring(20, 100), hostile)), 15)
	traced.Title = hostile // in full
	paths := map[string]string{}
	for name, p := range map[string]*page.Page{
		"report": r.Page(), "comparison": c.Page(), "heat": heatMaps(), "trace": traced,
	} {
		paths[name] = filepath.Join(t.TempDir(), name+".html")
		if err := (Files{HTML: paths[name]}).Save(os.Stdout, r, p); err != nil {
			t.Fatal(err)
		}
	}
	if *savedPage != "" {
		paths["saved"] = *savedPage
	}

	b := startBrowser(t)
	for name, path := range paths {
		for _, screen := range []struct {
			width  int
			scheme string
		}{{1200, "light"}, {1200, "dark"}, {360, "light"}, {360, "dark"}} {
			where := fmt.Sprintf("%s-%d-%s", name, screen.width, screen.scheme)
			for _, event := range b.load(path, screen.width, screen.scheme) {
				t.Errorf("%s: %s", where, event)
			}
			if *pictures != "" {
				b.screenshot(filepath.Join(*pictures, where+".png"))
			}
			for _, claim := range []string{
				`document.querySelectorAll("script, img").length == 0`,
				`document.querySelectorAll("svg").length > 0`,
				fmt.Sprintf(`document.documentElement.scrollWidth <= %d`, screen.width),
				fmt.Sprintf(`%t || document.querySelector("header").textContent.includes(%q)`, name == "saved", hostile),
			} {
				if !b.holds(claim) {
					t.Errorf("%s: want %s", where, claim)
				}
			}
		}
	}

	// The test would be worth nothing if it missed these.
	noisy := writeFile(t, "noisy.html", hostile)
	events := strings.Join(b.load(noisy, 360, "light"), "\n")
	if !strings.Contains(events, "Runtime.consoleAPICalled") || !strings.Contains(events, "Network.requestWillBeSent") {
		t.Errorf("a page that logs and fetches gave only:\n%s", events)
	}
}
