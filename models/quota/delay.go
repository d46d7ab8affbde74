package quota

import "github.com/gpuqsim/gpuqsim/sim"

// A delayQueue delays workloads, first in first out, on a single timer.
type delayQueue struct {
	port    *sim.Port
	deliver func(*workload)
	timer   sim.Timer
	// entries[next:] are still to come.
	entries []delayed
	next    int
}

// A delayed entry is void once its workload's serial has moved on.
type delayed struct {
	at     sim.Time
	w      *workload
	serial uint64
}

func (d *delayQueue) open(port *sim.Port, deliver func(*workload)) {
	d.port, d.deliver, d.timer.Fire = port, deliver, d.fire
}

// send delivers w at the given time, or after those ahead of it.
func (d *delayQueue) send(w *workload, at sim.Time) {
	d.add(w, at)
	d.arm()
}

func (d *delayQueue) add(w *workload, at sim.Time) {
	if d.next > len(d.entries)/2 {
		d.entries, d.next = d.entries[:copy(d.entries, d.entries[d.next:])], 0
	}
	d.entries = append(d.entries, delayed{at, w, w.serial})
}

func (d *delayQueue) arm() {
	if d.next < len(d.entries) && d.timer.When() > d.entries[d.next].at {
		d.port.Set(&d.timer, d.entries[d.next].at)
	}
}

func (d *delayQueue) fire() {
	for d.next < len(d.entries) && d.entries[d.next].at <= d.port.Now() {
		e := d.entries[d.next]
		d.next++
		if e.serial == e.w.serial {
			d.deliver(e.w)
		}
	}
	if d.next == len(d.entries) {
		d.entries, d.next = d.entries[:0], 0
	} else {
		d.arm()
	}
}

func (d *delayQueue) clear() {
	d.entries, d.next = d.entries[:0], 0
	d.timer.Stop()
}
