// Package collect keeps the history that a Kubernetes cluster deletes: by watching the
// cluster, or afterwards from Prometheus. Package traces reads what it writes.
package collect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/traces/internal/argo"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/volcano"
)

// kinds are those that stand for work.
var kinds = slices.Concat(kube.Kinds, []kube.Kind{argo.Kind}, volcano.Kinds)

// A Watch follows a cluster through kubectl.
type Watch struct {
	// Context is kubectl's, or empty for its current one. Namespace is empty for all.
	Context, Namespace string
	// KeepCPU also keeps the Pods and Jobs that have nothing to do with GPUs or queues.
	KeepCPU bool
	// Log gets a line whenever contact is made or lost. It is called by one goroutine at a time.
	Log func(string)
}

// AppendTo is Run into a file, which goes on where an earlier run left off.
func (w *Watch) AppendTo(ctx context.Context, name string) (err error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return w.Run(ctx, file)
	}
	h := &history{out: file, past: map[string]*position{}}
	if err := h.load(file); err != nil {
		return err
	}
	for watched := range h.past {
		if namespace, _ := path.Split(watched); path.Clean(namespace) != path.Clean(w.Namespace) {
			return fmt.Errorf("%s was begun with another --namespace; give the same, or name a new file", name)
		}
	}
	return w.run(ctx, h)
}

// Run writes each change as a line of JSON until ctx ends. It fails only if the cluster
// cannot be read at the start, or out cannot be written.
func (w *Watch) Run(ctx context.Context, out io.Writer) error { return w.run(ctx, &history{out: out}) }

func (w *Watch) run(parent context.Context, h *history) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	var logging sync.Mutex
	log := func(line string) {
		logging.Lock()
		defer logging.Unlock()
		w.Log(line)
	}
	var followers []*follower
	for i := range kinds {
		followers = append(followers, newFollower(w, &kinds[i], h, log))
	}
	// Someone is there to see a mistake when a history is new. A resumed one just keeps trying.
	if len(h.past) == 0 {
		if err := checkAccess(ctx, followers); err != nil && parent.Err() == nil {
			return err
		}
	}
	var all sync.WaitGroup
	for _, f := range followers {
		all.Go(func() {
			if err := f.follow(ctx); err != nil {
				cancel(err)
			}
		})
	}
	all.Wait()
	if err, ok := errors.AsType[writeError](context.Cause(ctx)); ok {
		return err
	}
	return nil
}

// checkAccess succeeds if some kind can be listed.
func checkAccess(ctx context.Context, followers []*follower) (first error) {
	for _, f := range followers {
		_, err := f.connect(ctx)
		switch {
		case !isRefusal(err, "Forbidden", "NotFound"):
			return err
		case first == nil:
			first = fmt.Errorf("%w; give --namespace, or get the rights that --emit kubernetes lists", err)
		}
	}
	return first
}
