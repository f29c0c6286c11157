package measure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

// A timing is a keeper's answer to a request for one run, which is any byte.
type timing struct {
	Took    time.Duration
	Failure string
}

// Program measures a command. The keeper is another, which calls [Keep] with the arguments that
// are added to it. When Program returns, no process that it started is left.
func Program(ctx context.Context, o Options, keeper, command []string) (*report.Report, *page.Page, error) {
	if _, err := exec.LookPath(command[0]); err != nil {
		return nil, nil, cannotRun(command[0], err)
	}
	stop := func() {}
	defer func() { stop() }()
	return o.measure(ctx, func() ([]subject, error) {
		cmd := exec.CommandContext(ctx, keeper[0], slices.Concat(keeper[1:], command)...)
		cmd.SysProcAttr = keeperAttributes()
		requests, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		answers, err := cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		cmd.Cancel = requests.Close
		stop = func() {
			requests.Close()
			_ = cmd.Wait() // a keeper that failed has given no answer, which is the error
		}
		decoder := json.NewDecoder(answers)
		run := func() (time.Duration, error) { return ask(requests, decoder) }
		return []subject{{filepath.Base(command[0]), programTest, run}}, cmd.Start()
	})
}

// cannotRun names the program once, where err may do so twice.
func cannotRun(name string, err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot run %s: %w", name, err)
}

func ask(requests io.Writer, answers *json.Decoder) (time.Duration, error) {
	var t timing
	_, err := requests.Write([]byte{'\n'})
	if err == nil {
		err = answers.Decode(&t)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("the process that runs the program has ended: %w", err)
	case t.Failure != "":
		return 0, errors.New(t.Failure)
	}
	return t.Took, nil
}
