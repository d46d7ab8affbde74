package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A refusal is an error of kubectl's. reason is the API server's, such as NotFound, if it answered.
type refusal struct{ reason, message string }

func (r *refusal) Error() string { return "kubectl: " + r.message }

func isRefusal(err error, reasons ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(reasons, r.reason)
}

var serverReason = regexp.MustCompile(`Error from server \((\w+)\)`)

// get has kubectl fetch a path of the API, and hands the reply to read as it comes. This is all that is ever asked of the cluster.
func (w *Watch) get(ctx context.Context, path string, limit time.Duration, read func(*json.Decoder) error) error {
	// Not --request-timeout, with which kubectl ignores a pod's service account.
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	args := []string{"get", "--raw=" + path}
	if w.Context != "" {
		args = append(args, "--context="+w.Context)
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "kubectl", args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot run kubectl: %w; install it on the PATH", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = out.Close() }) // a wrapper's child may hold the pipe open
	defer stop()
	decoder := json.NewDecoder(out)
	decoder.UseNumber()
	err = read(decoder)
	late := errors.Is(ctx.Err(), context.DeadlineExceeded)
	ended := err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !ended {
		cancel()
	}
	failure := cmd.Wait()
	switch {
	case late:
		return &refusal{message: fmt.Sprintf("the API server gave no whole answer in %s", limit)}
	case !ended || failure == nil:
		return err
	}
	lines := strings.Split(strings.TrimSpace(complaint.String()), "\n")
	r := &refusal{message: cmp.Or(lines[len(lines)-1], failure.Error())}
	if match := serverReason.FindStringSubmatch(r.message); match != nil {
		r.reason = match[1]
	}
	return r
}
