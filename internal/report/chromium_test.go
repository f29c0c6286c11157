//go:build browser

package report

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type object = map[string]any

// A browser is Chromium with one tab. It is driven through pipes, so it opens no port.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	events   []message
}

// A message is a reply or an event of the DevTools protocol.
type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func startBrowser(t *testing.T) *browser {
	b := &browser{t: t}
	theirCommands, commands, err := os.Pipe()
	b.must(err)
	replies, theirReplies, err := os.Pipe()
	b.must(err)
	b.must(replies.SetDeadline(time.Now().Add(5 * time.Minute)))
	b.commands, b.replies = commands, bufio.NewReader(replies)

	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(),
		"--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // or it refuses to start
	}
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	cmd.Stderr, cmd.WaitDelay = new(strings.Builder), 10*time.Second // Wait then waits for its children too
	b.must(cmd.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // which tells it to quit
		defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); t.Failed() {
			t.Log(err, cmd.Stderr)
		}
	})

	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		b.call(domain+".enable", object{}, nil)
	}
	return b
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) next() message {
	text, err := b.replies.ReadBytes(0)
	b.must(err)
	var m message
	b.must(json.Unmarshal(text[:len(text)-1], &m))
	if m.ID == 0 {
		b.events = append(b.events, m)
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.calls++
	command := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	b.must(err)
	_, err = b.commands.Write(append(text, 0))
	b.must(err)
	m := b.next()
	for m.ID != b.calls {
		m = b.next()
	}
	if m.Error != nil {
		b.t.Fatalf("%s: %s", method, m.Error)
	}
	if result != nil {
		b.must(json.Unmarshal(m.Result, result))
	}
}

// load opens a file. It returns what the page wrote to the console, and its requests for anything else.
func (b *browser) load(path string, width int, scheme string) (complaints []string) {
	path, err := filepath.Abs(path)
	b.must(err)
	address := (&url.URL{Scheme: "file", Path: path}).String()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	b.events = nil
	b.call("Page.navigate", object{"url": address}, nil)
	for !b.holds(`location.protocol == "file:" && document.readyState == "complete"`) {
		time.Sleep(20 * time.Millisecond)
	}
	for _, event := range b.events {
		switch event.Method {
		case "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			b.must(json.Unmarshal(event.Params, &sent))
			if to := sent.Request.URL; to != address && to != "data:," {
				complaints = append(complaints, event.Method+" "+to)
			}
		case "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown":
			complaints = append(complaints, event.Method+" "+string(event.Params))
		}
	}
	return complaints
}

// holds reports whether a JavaScript expression is true of the page.
func (b *browser) holds(expression string) bool {
	var reply struct{ Result struct{ Value bool } }
	b.call("Runtime.evaluate", object{"expression": expression}, &reply)
	return reply.Result.Value
}

func (b *browser) screenshot(path string) {
	var picture struct{ Data []byte }
	b.call("Page.captureScreenshot", object{"captureBeyondViewport": true}, &picture)
	b.must(os.WriteFile(path, picture.Data, fileMode))
}
