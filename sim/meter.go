package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// A Basis is what utilization is measured against. The last that a gate has set
// a capacity for, in this order, is used.
type Basis uint8

// The bases of utilization.
const (
	BasisNone Basis = iota
	BasisSlots
	BasisQuota
	BasisGPUs
)

// A meter integrates capacity and its use over time, from the time from on.
type meter struct {
	from     Time
	basis    Basis
	capacity int64

	running, gpus, backgroundGPUs int64

	// The integrals are in thousandths of a unit times microseconds.
	offered, used float64
	idle          [causeCount]Time
	peakWaiting   int

	// Without machines, the capacity stands for owned.
	hasMachines            bool
	owned, down, peakOwned int64
	ownedTime, downTime    float64
}

func (m *meter) set(basis Basis, amount int64) {
	if basis >= m.basis {
		m.basis, m.capacity = basis, amount
	}
}

// own ignores machines that have no GPUs, whose use is measured against a quota or a lock.
func (m *meter) own(gpus, down int64) {
	if !m.hasMachines && gpus > 0 && m.used == 0 {
		m.peakOwned, m.offered = 0, 0 // a quota stood in for an autoscaler's first machine
	}
	m.hasMachines, m.owned, m.down = m.hasMachines || gpus > 0, gpus, down
}

func (m *meter) use(t *Task, sign int64) {
	if t.Background() {
		m.backgroundGPUs += sign * t.gpus
		return
	}
	m.running += sign
	m.gpus += sign * t.gpus
}

// integrate lets a length of time pass, and reports whether jobs waited beside free capacity.
func (m *meter) integrate(length Time, live int) (idle bool) {
	waiting := live - int(m.running)
	m.peakWaiting = max(m.peakWaiting, waiting)
	used, taken := m.gpus, m.gpus+m.backgroundGPUs
	if m.basis == BasisSlots {
		used, taken = m.running*units.OneGPU, m.running*units.OneGPU
	}
	if m.hasMachines {
		m.ownedTime += float64(float64(m.owned) * float64(length))
		m.downTime += float64(float64(m.down) * float64(length))
		m.peakOwned = max(m.peakOwned, m.owned)
	} else {
		m.peakOwned = max(m.peakOwned, m.capacity)
	}
	// The conversions keep each product from being fused, which rounds differently.
	m.offered += float64(float64(m.capacity) * float64(length))
	m.used += float64(float64(used) * float64(length))
	return waiting > 0 && taken < m.capacity
}

func (m *meter) report(r *Result) {
	const unitSecond = float64(units.OneGPU) * float64(units.Second)
	r.Usage = Usage{Basis: m.basis, Offered: m.offered / unitSecond, Used: m.used / unitSecond}
	r.GPUTime.Owned, r.GPUTime.Peak = r.Usage.Offered, float64(m.peakOwned)/float64(units.OneGPU)
	if m.hasMachines {
		r.GPUTime.Owned, r.GPUTime.Down = m.ownedTime/unitSecond, m.downTime/unitSecond
	}
	r.PeakWaiting = m.peakWaiting
	for cause, length := range m.idle {
		if length > 0 {
			r.Idle = append(r.Idle, Share{Cause: Cause(cause), Time: length})
		}
	}
}

// findPredecessor pairs a task that has passed every gate with the exit that made
// room for it, unless a gate has done so.
func (e *engine) findPredecessor(t *Task) {
	if t.gapFrom.Known || e.supervisor != nil || t.Background() {
		return
	}
	t.gapFrom, t.handedOver = e.lastExit, e.lastExit.At
	e.lastExit = Stamp{}
}

func (e *engine) measureGap(t *Task) {
	from := t.gapFrom
	if !from.Known || from.At <= t.Submit || t.Submit < e.cfg.Warmup {
		return
	}
	if from.At == e.now {
		e.result.ZeroGaps++
		return
	}
	e.result.Gaps = append(withRoom(e, e.result.Gaps, 1), Gap{
		Handoff:   t.handedOver - from.At,
		Admission: t.granted - t.handedOver,
		Container: t.containerUp - t.granted,
		Process:   e.now - t.containerUp,
	})
}
