package quota

import "github.com/gpuqsim/gpuqsim/sim"

// A line delays workloads, first in first out, on a single timer.
type line struct {
	port    *sim.Port
	deliver func(*workload)
	timer   sim.Timer
	// entries[next:] are still to come.
	entries []lineEntry
	next    int
}

// A lineEntry is void once its workload's serial has moved on.
type lineEntry struct {
	at     sim.Time
	w      *workload
	serial uint64
}

func (l *line) open(port *sim.Port, deliver func(*workload)) {
	l.port, l.deliver, l.timer.Fire = port, deliver, l.fire
}

// send delivers w at the given time, or after those ahead of it.
func (l *line) send(w *workload, at sim.Time) {
	l.add(w, at)
	l.arm()
}

func (l *line) add(w *workload, at sim.Time) {
	if l.next > len(l.entries)/2 {
		l.entries, l.next = l.entries[:copy(l.entries, l.entries[l.next:])], 0
	}
	l.entries = append(l.entries, lineEntry{at, w, w.serial})
}

func (l *line) arm() {
	if l.next < len(l.entries) && l.timer.When() > l.entries[l.next].at {
		l.port.Set(&l.timer, l.entries[l.next].at)
	}
}

func (l *line) fire() {
	for l.next < len(l.entries) && l.entries[l.next].at <= l.port.Now() {
		e := l.entries[l.next]
		l.next++
		if e.serial == e.w.serial {
			l.deliver(e.w)
		}
	}
	if l.next == len(l.entries) {
		l.entries, l.next = l.entries[:0], 0
	} else {
		l.arm()
	}
}

func (l *line) clear() {
	l.entries, l.next = l.entries[:0], 0
	l.timer.Stop()
}
