// Package workbench serves the page of gpuqsim serve. The page keeps a whole what-if
// in its address and sends it as a question; the answer comes from the packages that
// the commands call, so the two cannot differ.
package workbench

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxQuestionBytes = 1 << 20
	// runsAtOnce questions are worked on together, and up to maxWaiting more wait their turn.
	runsAtOnce, maxWaiting = 2, 14
	maxRunTime             = 10 * time.Minute
	// keptAnswers are cached for zooming and downloads. They are few, as one holds a whole run.
	keptAnswers = 6
)

//go:embed web
var web embed.FS

// A Server is the workbench. Every address of it starts with [Server.Path].
type Server struct {
	token string
	// host is the name that the server was told to listen on.
	host    string
	routes  http.Handler
	library *library
	answers *lru.Cache[string, *answer]

	running, admitted chan struct{}
	runTime           time.Duration
}

// New returns a server that answers under the name host. given may be nil.
func New(host string, given *Source) *Server {
	s := &Server{
		token: rand.Text(), host: host, library: newLibrary(given), runTime: maxRunTime,
		running: make(chan struct{}, runsAtOnce), admitted: make(chan struct{}, runsAtOnce+maxWaiting),
	}
	s.answers, _ = lru.New[string, *answer](keptAnswers) // the size is valid
	files, _ := fs.Sub(web, "web")                       // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /api/start", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.library.start(), nil) })
	mux.HandleFunc("POST /api/upload", s.upload)
	for name, work := range map[string]work{
		"inputs": s.inputs, "answer": s.answer, "charts": s.charts, "period": s.period, "story": s.story, "take": s.take,
	} {
		mux.Handle("POST /api/"+name, s.handle(work))
	}
	s.routes = http.StripPrefix("/"+s.token, http.NewCrossOriginProtection().Handler(mux))
	return s
}

// Path returns the path of the page, which holds the secret token.
func (s *Server) Path() string { return "/" + s.token + "/" }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	origin := r.Header.Get("Origin")
	switch {
	case !s.isOwnName(r.Host):
		http.Error(w, "This is not a name of the workbench. Use the address that gpuqsim serve printed.", http.StatusForbidden)
	case origin != "" && origin != "http://"+r.Host:
		http.Error(w, "The workbench answers only its own page.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "The token is missing or old. Use the whole address that gpuqsim serve printed.", http.StatusForbidden)
	case r.URL.Path == "/"+s.token:
		http.Redirect(w, r, s.Path(), http.StatusFound)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// isOwnName guards against DNS rebinding: it refuses names that another site could point at this machine.
func (s *Server) isOwnName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil {
		return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, s.host)
	}
	own, err := netip.ParseAddr(s.host)
	return address.IsLoopback() || s.host != "localhost" && (err != nil || own.IsUnspecified() || own == address)
}

// work answers one kind of request. It may call progress, though never concurrently.
type work func(ctx context.Context, q *question, progress func(done, total int)) (any, error)

// handle streams lines of JSON: any progress, and then the result or the error. The
// page cancels a run by dropping its request.
func (s *Server) handle(do work) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q := &question{}
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxQuestionBytes)).Decode(q); err != nil {
			reply(w, nil, fmt.Errorf("the question cannot be read: %w", err))
			return
		}
		streaming := false
		result, err := s.inTurn(r.Context(), func(ctx context.Context) (any, error) {
			return do(ctx, q, func(done, total int) {
				streaming = true
				w.Header().Set("Content-Type", "application/x-ndjson")
				_ = json.NewEncoder(w).Encode(message{Progress: &[2]int{done, total}}) // a lost page cancels the context
				_ = http.NewResponseController(w).Flush()
			})
		})
		if streaming {
			_ = json.NewEncoder(w).Encode(newMessage(result, q.blame(err)))
		} else if file, isFile := result.(download); isFile && err == nil {
			w.Header().Set("Content-Type", "application/octet-stream")
			_, _ = w.Write(file)
		} else {
			reply(w, result, q.blame(err))
		}
	}
}

var errBusy = errors.New("the workbench is busy with other questions; try again in a moment")

// inTurn runs do once a slot is free, and stops it at the time limit.
func (s *Server) inTurn(ctx context.Context, do func(context.Context) (any, error)) (any, error) {
	select {
	case s.admitted <- struct{}{}:
		defer func() { <-s.admitted }()
	default:
		return nil, errBusy
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, s.runTime)
	defer cancel()
	result, err := do(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("this takes longer than the limit of %s; ask for less, or use the command line, which has no limit", s.runTime)
	}
	return result, err
}

// A message is one line of a reply.
type message struct {
	// Progress is the runs done and their total, which is 0 if it is not known.
	Progress *[2]int `json:"progress,omitempty"`
	Result   any     `json:"result,omitempty"`
	Error    string  `json:"error,omitempty"`
	// Field names the field that an error is about, or the setting, as path=value.
	Field string `json:"field,omitempty"`
}

func newMessage(result any, err error) message {
	if err == nil {
		return message{Result: result}
	}
	m := message{Error: err.Error()}
	if fault, ok := errors.AsType[*fieldError](err); ok {
		m.Field = fault.field
	}
	return m
}

func reply(w http.ResponseWriter, result any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	} else if errors.Is(err, errBusy) {
		w.WriteHeader(http.StatusTooManyRequests)
	} else if err != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(newMessage(result, err)) // this fails only if the page has gone
}
