package backlog

// A Walk is one pass through the waiting jobs, in order. Most passes look at few lanes,
// so the heaps are kept from one to the next, and only the lanes that moved are put back.
type Walk struct {
	// Passes counts the walks that have begun.
	Passes uint64
	// Heads lists the first blocked job of each queue, as of the last pass.
	Heads []*Job

	backlog *Backlog
	// groups lists those that may have lanes in their heaps. rest serves the lanes that have none.
	groups []*Group
	rest   Group
	// front is the lane of the job that was last returned.
	front *Lane
	// one is scratch space.
	one [1]*Lane
	// While the heaps are kept, all lanes but those in moved are in them, at their first jobs and ranked as of epoch.
	kept  bool
	epoch uint64
	moved []*Lane
}

// walking is a lane's part in the Walk. inHeap is its place in its group's heap, plus 1.
type walking struct {
	inHeap int
	moved  bool
}

// Begin starts a pass at the front of every lane.
func (w *Walk) Begin() {
	w.Passes, w.Heads = w.Passes+1, w.Heads[:0]
	r, epoch := w.backlog.Ranker, uint64(0)
	if r != nil {
		epoch = r.Epoch()
	}
	if w.kept && epoch == w.epoch {
		for _, l := range w.moved {
			l.moved = false
			w.setCursor(l, l.Jobs.First)
		}
		w.moved = w.moved[:0]
		return
	}
	w.clear()
	for _, l := range w.backlog.Lanes {
		w.add(l, l.Jobs.First)
	}
	w.Reorder()
	w.kept, w.epoch = r == nil || !r.Immediate(), epoch
}

// Resume starts a pass where the last one ended, just after [Backlog.Stuck].
func (w *Walk) Resume() { w.Passes, w.Heads = w.Passes+1, w.Heads[:0] }

// BeginWithThoseThatFit leaves out the lanes for which there is no room.
func (w *Walk) BeginWithThoseThatFit() {
	w.Passes, w.Heads = w.Passes+1, w.Heads[:0]
	w.clear()
	for _, c := range w.backlog.classes {
		for i := 0; i < len(c.lanes) && w.backlog.Fits(c); i++ {
			w.add(c.lanes[i], c.lanes[i].Jobs.First)
		}
	}
	w.Reorder()
}

// clear empties the heaps.
func (w *Walk) clear() {
	for _, g := range w.groups {
		for _, l := range g.heap {
			l.Cursor, l.inHeap = nil, 0
		}
		g.heap, g.listed, g.closedIn = g.heap[:0], false, 0
	}
	for _, l := range w.moved {
		l.moved = false
	}
	w.groups, w.moved, w.kept = w.groups[:0], w.moved[:0], false
}

func (w *Walk) groupOf(l *Lane) *Group {
	g := l.Group
	if g == nil {
		g = &w.rest
	}
	if !g.listed {
		g.listed, w.groups = true, append(w.groups, g)
	}
	return g
}

// add puts a lane that has a cursor at the end of its heap.
func (w *Walk) add(l *Lane, cursor *Item) {
	l.Cursor = cursor
	if cursor != nil {
		g := w.groupOf(l)
		g.heap = append(g.heap, l)
		l.inHeap = len(g.heap)
	}
}

// note has the next pass put a lane back at its first job.
func (w *Walk) note(l *Lane) {
	if w.kept && !l.moved {
		l.moved, w.moved = true, append(w.moved, l)
	}
}

func (w *Walk) move(l *Lane, cursor *Item) {
	w.note(l)
	w.setCursor(l, cursor)
}

func (w *Walk) setCursor(l *Lane, cursor *Item) {
	if cursor == nil {
		l.Cursor = nil
		if l.inHeap > 0 {
			w.groupOf(l).remove(l)
		}
		return
	}
	l.Cursor = cursor
	if l.inHeap == 0 {
		w.add(l, cursor)
	}
	if r := w.backlog.Ranker; r != nil && !r.Immediate() {
		w.one[0] = l
		r.Rank(w.one[:])
	}
	if g := w.groupOf(l); len(g.heap) > 1 {
		g.fix(l)
	}
}

// Reorder restores the heaps after any change to the lanes' cursors or ranks.
func (w *Walk) Reorder() {
	r := w.backlog.Ranker
	for _, g := range w.groups {
		if r != nil && (len(g.heap) > 1 || len(w.groups) > 1 || !r.Immediate()) {
			r.Rank(g.heap)
		}
		for i := len(g.heap)/2 - 1; i >= 0; i-- {
			g.sink(g.heap[i])
		}
	}
}

// Keep moves the cursor of every lane that the pass has not done with, and drops those that get none.
func (w *Walk) Keep(cursor func(*Lane) *Item) {
	w.kept = false
	for _, g := range w.groups {
		lanes := g.heap
		g.heap = g.heap[:0]
		for _, l := range lanes {
			l.inHeap = 0
			w.add(l, cursor(l))
		}
	}
	w.Reorder()
}

// Close ends the pass for the groups that meet a test.
func (w *Walk) Close(test func(*Group) bool) {
	for _, g := range w.groups {
		if test(g) {
			g.closedIn = w.Passes
		}
	}
}

// Peek returns the next job in order, or nil. A job goes before any that it may preempt. That is no
// total order, so the first job by rank gives way to the first of those that may preempt it.
func (w *Walk) Peek() *Job {
	first := w.firstOf(w.groups)
	if first == nil {
		return nil
	}
	for range w.groups { // which bounds a circle of preemptors
		preemptor := w.firstOf(first.Preemptors)
		if preemptor == nil {
			break
		}
		first = preemptor
	}
	w.front = first.heap[0]
	return w.front.Cursor.Job
}

func (w *Walk) firstOf(groups []*Group) (first *Group) {
	for _, g := range groups {
		if len(g.heap) > 0 && (g.closedIn == 0 || g.closedIn != w.Passes) && (first == nil || ahead(g.heap[0], first.heap[0])) {
			first = g
		}
	}
	return first
}

// Front returns the next job in order that no limit holds, or nil.
func (w *Walk) Front() *Job {
	j := w.Peek()
	for ; j != nil && !j.Row.Allows(&j.Size); j = w.Peek() {
		w.SkipLimited()
	}
	return j
}

// SkipLimited moves the front lane on to its next job that no limit holds.
func (w *Walk) SkipLimited() {
	if l := w.front; l.AllowsAny() {
		w.move(l, l.Cursor.Find(l.Allows))
	} else {
		w.move(l, nil)
	}
}

// MoveOn sets the cursor of the front lane. With nil the pass has done with that lane.
func (w *Walk) MoveOn(cursor *Item) { w.move(w.front, cursor) }

// Block notes that the front job cannot start.
func (w *Walk) Block(j *Job) {
	if q := j.Lane.Queue; !w.Blocked(q) {
		q.blockedIn, w.Heads = w.Passes, append(w.Heads, j)
	}
}

// Blocked reports whether a job of the queue has been blocked in this pass.
func (w *Walk) Blocked(q *Queue) bool { return q.blockedIn == w.Passes }
