package sim

import "slices"

// A Trap is a way in which a gate's own rules work against some jobs.
type Trap struct {
	// Kind names it as a finding. Message is printed after the names of the jobs, so it must suit one or several.
	Kind, Message string
	Jobs          []int
}

// Trap records that t has fallen into one. Like jobs share the kind and the message.
func (p *Port) Trap(t *Task, kind, message string) {
	if t.Background() {
		return
	}
	r := p.e.result
	i := slices.IndexFunc(r.Traps, func(trap Trap) bool { return trap.Kind == kind && trap.Message == message })
	if i < 0 {
		i, r.Traps = len(r.Traps), append(r.Traps, Trap{Kind: kind, Message: message})
	}
	r.Traps[i].Jobs = append(r.Traps[i].Jobs, t.index)
}
