package quota

// A decision is what a scope's last contenders were, and how they fared. While preemptors wait for their
// victims to go, cycle after cycle brings the same heads to the same ledger, and they fare the same.
type decision struct {
	// version is that of the ledger before the decision, or 0 if the decision cannot be repeated.
	version int64
	heads   []decided
}

type decided struct {
	head *head
	// uid tells its workload from the others of its queue.
	uid     uint64
	outcome outcome
}

// repeat gives the heads the outcomes of d and reports true, if d was made for them and still holds.
// Otherwise it begins a new decision, which record completes.
func (d *decision) repeat(heads []*head, version int64) bool {
	same := d.version == version && len(d.heads) == len(heads)
	for i := 0; same && i < len(heads); i++ {
		same = d.heads[i].head == heads[i] && d.heads[i].uid == heads[i].UID && heads[i].steady()
	}
	if same {
		for _, one := range d.heads {
			one.head.outcome = one.outcome
		}
		return true
	}
	d.version, d.heads = version, d.heads[:0]
	for _, h := range heads {
		d.heads = append(d.heads, decided{head: h, uid: h.UID})
		if !h.steady() {
			d.version = 0
		}
	}
	return false
}

func (d *decision) record() {
	for i := range d.heads {
		d.heads[i].outcome = d.heads[i].head.outcome
	}
}

// steady reports whether the assignment of h follows from its class and the ledger alone.
func (h *head) steady() bool {
	return !h.queue.places && (h.madeFor != nil || h.kind.oneFlavor && h.mode == fit)
}
