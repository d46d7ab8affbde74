package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/traces/internal/argo"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
)

const (
	pageSize = 500
	// The server ends each watch after watchTime. A call that is answerTime late has lost its connection.
	watchTime, answerTime = 5 * time.Minute, time.Minute
	longestPause          = 30 * time.Second
	// A deletion is recorded without a time if it may have come more than slack late.
	slack = 5 * time.Second
	// A Workflow repeats all its nodes at each change, so it is written once in this time while it is open.
	workflowPause = time.Minute
)

// A follower lists and watches one kind, as "Efficient detection of changes" in Kubernetes' API concepts describes.
type follower struct {
	*position
	watch   *Watch
	kind    *kube.Kind
	history *history
	log     func(string)
	// watched is its name in the history, and version the API version that the server prefers.
	watched, version string
	// backlog is the resourceVersion at the end of an outage. The events up to it come late.
	backlog uint64
	// held has the changes of Workflows since the last bookmark, which was written at marked.
	held   map[string]*event
	marked time.Time
}

func newFollower(w *Watch, kind *kube.Kind, h *history, log func(string)) *follower {
	resource := resourceOf(kind)
	if group := groupOf(kind); group != "" {
		resource += "." + group
	}
	f := &follower{watch: w, kind: kind, history: h, log: log, watched: path.Join(w.Namespace, resource), held: map[string]*event{}}
	f.position = cmp.Or(h.past[f.watched], &position{live: map[string][]byte{}})
	return f
}

func resourceOf(kind *kube.Kind) string { return strings.ToLower(kind.Name) + "s" }

func groupOf(kind *kube.Kind) string { return strings.TrimPrefix(kind.Group, "v1") }

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// follow watches and reconnects until ctx ends, or the history cannot be written.
func (f *follower) follow(ctx context.Context) error {
	said := ""
	say := func(state string) {
		if state != said && ctx.Err() == nil {
			said = state
			f.log(f.watched + ": " + state)
		}
	}
	for pause := time.Second; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := f.catchUp(ctx)
		for err == nil && ctx.Err() == nil {
			say("watching")
			began := time.Now()
			err = f.stream(ctx)
			if time.Since(began) > longestPause {
				pause = time.Second
			} else if err == nil {
				break // a server that is shutting down ends each watch at once
			}
		}
		switch {
		case errors.As(err, new(writeError)):
			return err
		case isRefusal(err, "Expired", "Gone"):
			say("the server no longer has the changes since " + f.contact.Format(time.RFC3339) + "; marking a gap")
			f.resume, pause = "", time.Second/2
		case isRefusal(err, "NotFound"):
			say("not in this cluster")
			pause = 2 * longestPause
		case err != nil:
			say(err.Error() + "; trying again")
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return f.mark()
}

// A page is part of a list.
type page struct {
	Metadata struct{ ResourceVersion, Continue string }
	Items    []map[string]any
}

func (f *follower) fetch(ctx context.Context, path string, into any) error {
	return f.watch.get(ctx, path, answerTime, func(d *json.Decoder) error { return d.Decode(into) })
}

func (f *follower) path(query string) string {
	root, scope := "/apis/", ""
	if groupOf(f.kind) == "" {
		root = "/api/"
	}
	if f.watch.Namespace != "" {
		scope = "/namespaces/" + url.PathEscape(f.watch.Namespace)
	}
	return root + f.version + scope + "/" + resourceOf(f.kind) + "?" + query
}

// connect finds the API version, which an upgrade may change, and returns the present resourceVersion.
func (f *follower) connect(ctx context.Context) (uint64, error) {
	f.version = "v1"
	if group := groupOf(f.kind); group != "" {
		// A group's preferred version need not have all its kinds.
		var found struct {
			Versions []struct{ GroupVersion string }
		}
		err := f.fetch(ctx, "/apis/"+group, &found)
		for _, v := range found.Versions {
			var present uint64
			f.version = v.GroupVersion
			present, err = f.present(ctx)
			if !isRefusal(err, "NotFound") {
				return present, err
			}
		}
		return 0, cmp.Or[error](err, &refusal{"NotFound", "the API has no " + group})
	}
	return f.present(ctx)
}

func (f *follower) present(ctx context.Context) (uint64, error) {
	var first page
	err := f.fetch(ctx, f.path("limit=1"), &first)
	return number(first.Metadata.ResourceVersion), err
}

// number returns 0 for a resourceVersion that is no number.
func number(version string) uint64 {
	n, _ := strconv.ParseUint(version, 10, 64)
	return n
}

// catchUp gets ready to watch. It lists the objects if the server cannot tell what has changed.
func (f *follower) catchUp(ctx context.Context) (err error) {
	if f.backlog, err = f.connect(ctx); err != nil {
		return err
	}
	if f.resume != "" && number(f.resume) <= f.backlog { // a cluster that was restored counts from less
		if time.Since(f.contact) <= slack {
			f.backlog = 0
		}
		return nil
	}
	if err := f.release(); err != nil {
		return err
	}
	if !f.contact.IsZero() {
		if err := f.write(&event{Type: kube.Gap, From: f.contact, At: now()}, ""); err != nil {
			return err
		}
	}
	return f.list(ctx)
}

func (f *follower) list(ctx context.Context) error {
	gone := maps.Clone(f.live)
	var last page
	for more := true; more; more = last.Metadata.Continue != "" {
		query := fmt.Sprintf("limit=%d&continue=%s", pageSize, url.QueryEscape(last.Metadata.Continue))
		last = page{}
		if err := f.fetch(ctx, f.path(query), &last); err != nil {
			return err
		}
		for _, object := range last.Items {
			delete(gone, metadata(object, "uid"))
			if err := f.take(&event{Type: kube.Added, At: now()}, object); err != nil {
				return err
			}
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(gone)) {
		if err := f.write(&event{Type: kube.Deleted, Object: gone[uid]}, uid); err != nil {
			return err
		}
	}
	f.resume, f.contact, f.backlog = last.Metadata.ResourceVersion, now(), 0
	return f.mark()
}

// stream takes the events of one watch.
func (f *follower) stream(ctx context.Context) error {
	query := fmt.Sprintf("watch=true&allowWatchBookmarks=true&timeoutSeconds=%.0f&resourceVersion=%s", watchTime.Seconds(), url.QueryEscape(f.resume))
	return f.watch.get(ctx, f.path(query), watchTime+answerTime, func(d *json.Decoder) error {
		for {
			var change struct {
				Type   string
				Object map[string]any
			}
			if err := d.Decode(&change); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := f.change(change.Type, change.Object); err != nil {
				return err
			}
		}
	})
}

func (f *follower) change(kind string, object map[string]any) error {
	if kind == kube.Failure {
		return &refusal{fmt.Sprint(object["reason"]), fmt.Sprint(object["message"])}
	}
	e := &event{Type: kind, At: now(), Resume: metadata(object, "resourceVersion")}
	if kind == kube.Deleted && number(e.Resume) <= f.backlog {
		e.At = time.Time{}
	}
	if kind != kube.Bookmark {
		if err := f.take(e, object); err != nil {
			return err
		}
	}
	f.resume, f.contact = e.Resume, now()
	if time.Since(f.marked) >= workflowPause-slack {
		return f.mark()
	}
	return nil
}

func metadata(object map[string]any, key string) string {
	meta, _ := object["metadata"].(map[string]any)
	text, _ := meta[key].(string)
	return text
}

var versionMember = regexp.MustCompile(`"resourceVersion":"\w*"`)

// take writes an object, if it matters and differs from its last state in a field that is read.
func (f *follower) take(e *event, object map[string]any) (err error) {
	uid, name := metadata(object, "uid"), metadata(object, "name")
	if err := f.kind.Trim(object); err != nil {
		f.log(fmt.Sprintf("%s: %s: %v", f.watched, name, err))
	}
	object["apiVersion"] = f.version
	if e.Object, err = json.Marshal(object); err != nil {
		return err
	}
	last, known := f.live[uid]
	delete(f.held, uid)
	status, _ := object["status"].(map[string]any)
	switch isCore := f.kind.Group == "v1" || f.kind.Group == "batch"; {
	case isCore && !known && !f.watch.KeepCPU && !kube.MayUseGPUs(e.Object):
		return nil
	case e.Type == kube.Deleted:
	case bytes.Equal(versionMember.ReplaceAll(last, nil), versionMember.ReplaceAll(e.Object, nil)):
		return nil
	case known && f.kind.Group == argo.Kind.Group && status["finishedAt"] == nil:
		e.Resume, f.held[uid] = "", e
		return nil
	}
	return f.write(e, uid)
}

func (f *follower) write(e *event, uid string) error {
	e.Watched = f.watched
	if len(f.held) > 0 {
		e.Resume = "" // a restart must see the held changes again
	}
	err := f.history.append(e)
	if err == nil {
		f.advance(e, uid)
	}
	return err
}

// release writes the changes that were held back.
func (f *follower) release() error {
	for _, uid := range slices.Sorted(maps.Keys(f.held)) {
		if err := f.write(f.held[uid], uid); err != nil {
			return err
		}
	}
	clear(f.held)
	return nil
}

// mark records how far the watch has come.
func (f *follower) mark() error {
	if err := f.release(); err != nil || f.resume == "" {
		return err
	}
	f.marked = time.Now()
	return f.write(&event{Type: kube.Bookmark, At: f.contact, Resume: f.resume}, "")
}
