package sim

import (
	"cmp"
	"fmt"
	"slices"
)

// A Story is the life of one watched job.
type Story struct {
	Job int
	// Spans cover the time from submit to end without holes. After its first
	// thousand, a story no longer starts a span for each change of cause within
	// one gate; such a span is Mixed.
	Spans []Span
	// Blockers gives how long each job stood in its way, longest first.
	Blockers []Blame
}

// A Span is a stretch of a job's life with one cause, or spent running.
type Span struct {
	From, To Time
	Running  bool
	// Cause is, in a Mixed span, the cause that lasted longest.
	Cause Cause
	Mixed bool
	// Detail and Holders are the gate's explanation that held longest in the span.
	Detail  string
	Holders []int
}

// Blame is the time for which one job was among another's blockers.
type Blame struct {
	Job  int
	Time Time
}

const (
	maxSpans   = 1000
	maxHolders = 8
	// A gate is asked again once a job's age has grown by this fraction, which
	// bounds the cost of a long wait in a busy run.
	resampleFraction = 64
)

// A watch follows a few jobs through every instant.
type watch struct {
	e       *engine
	all     []*tracker
	byIndex map[int]*tracker
	live    []*tracker
}

type tracker struct {
	Story
	task *Task
	// The last span was opened at this stage, in the attempt that began at start.
	stage   int
	start   Stamp
	byCause [causeCount]Time

	// The explanation in force was taken at sampled. best is how long the last
	// span's own explanation held.
	detail        string
	holders       []int
	sampled, best Time
	blame         map[int]Time
}

func newWatch(e *engine, jobs []int) (*watch, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	w := &watch{e: e, byIndex: map[int]*tracker{}}
	for _, index := range jobs {
		if index < 0 || index >= len(e.jobs) {
			return nil, fmt.Errorf("cannot watch job %d of %d", index, len(e.jobs))
		}
		if w.byIndex[index] == nil {
			w.byIndex[index] = &tracker{Story: Story{Job: index}, blame: map[int]Time{}}
		}
		w.all = append(w.all, w.byIndex[index])
	}
	return w, nil
}

func (w *watch) arrived(t *Task) {
	if s := w.byIndex[t.index]; s != nil {
		s.task = t
		w.live = append(w.live, s)
	}
}

// observe notes what each watched job does from now until next.
func (w *watch) observe(next Time) {
	if next == w.e.now {
		return
	}
	for i := len(w.live) - 1; i >= 0; i-- {
		if s := w.live[i]; s.task.index == s.Job && s.task.phase != unused {
			s.observe(w.e, next)
		} else {
			w.live = slices.Delete(w.live, i, i+1)
		}
	}
}

func (s *tracker) observe(e *engine, next Time) {
	t := s.task
	isRunning, cause := t.phase == running, Cause(0)
	if !isRunning {
		cause = t.account.current()
	}
	if s.opens(isRunning, cause) {
		s.closeSample()
		s.Spans = append(s.Spans, Span{From: e.now, Running: isRunning, Cause: cause})
		s.stage, s.start, s.byCause, s.best = t.stage, t.start, [causeCount]Time{}, 0
		s.sample(e)
	} else if !isRunning && e.now-s.sampled > (e.now-t.Submit)/resampleFraction {
		s.closeSample()
		s.sample(e)
	}
	span := &s.Spans[len(s.Spans)-1]
	span.To = next
	s.byCause[cause] += next - e.now
	if cause != span.Cause {
		span.Mixed = true
		if s.byCause[cause] > s.byCause[span.Cause] {
			span.Cause = cause
		}
	}
}

func (s *tracker) opens(isRunning bool, cause Cause) bool {
	if len(s.Spans) == 0 {
		return true
	}
	last := &s.Spans[len(s.Spans)-1]
	return last.Running != isRunning || s.stage != s.task.stage || s.start != s.task.start ||
		last.Cause != cause && (len(s.Spans) < maxSpans || s.task.phase != held)
}

func (s *tracker) sample(e *engine) {
	t := s.task
	s.sampled, s.detail, s.holders = e.now, "", nil
	if t.phase == blocked {
		s.holders = e.unfinished(t)
	}
	if t.phase != held {
		return
	}
	if gate, ok := e.gates[t.stage].(Explainer); ok {
		blocker := gate.Explain(t)
		s.detail = blocker.Detail
		for _, holder := range blocker.Holders[:min(len(blocker.Holders), maxHolders)] {
			s.holders = append(s.holders, holder.index)
		}
	}
}

func (s *tracker) closeSample() {
	if len(s.Spans) == 0 {
		return
	}
	span := &s.Spans[len(s.Spans)-1]
	length := span.To - s.sampled
	for _, holder := range s.holders {
		s.blame[holder] += length
	}
	if length > s.best {
		s.best, span.Detail, span.Holders = length, s.detail, s.holders
	}
	s.holders = nil
}

func (w *watch) stories() []Story {
	stories := make([]Story, len(w.all))
	for i, s := range w.all {
		s.closeSample()
		story := s.Story
		for job, length := range s.blame {
			story.Blockers = append(story.Blockers, Blame{Job: job, Time: length})
		}
		slices.SortFunc(story.Blockers, func(a, b Blame) int {
			return cmp.Or(cmp.Compare(b.Time, a.Time), a.Job-b.Job)
		})
		stories[i] = story
	}
	return stories
}
