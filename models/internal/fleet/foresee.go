package fleet

// These methods tell a planner where a job would go, and take no room.

// Choose sets chosen to the nodes that Place would take, and reports whether there are any.
func (c *Cluster) Choose(d *Demand, rule *Placement, f *Filter, chosen *Set) (fits bool) {
	c.trial, fits = c.Place(d, rule, f, c.trial[:0])
	c.Give(c.trial)
	*chosen = (*chosen)[:0]
	for i := range c.trial {
		chosen.Add(c.trial[i].Node.ID)
	}
	return fits
}

// IgnoresRoom reports whether the rule places a job alike on any nodes that have room for one of its pods, whatever more they have.
func (rule *Placement) IgnoresRoom(d *Demand) bool {
	return !rule.byRoom && len(d.Needs) == 1 && (d.PodPerNode || d.Needs[0].Pods == 1)
}

// ChooseAmong is Choose for a time when just some open nodes, all of which the job
// may use, have room for a pod. It needs a rule that [Placement.IgnoresRoom].
func (c *Cluster) ChooseAmong(d *Demand, rule *Placement, roomy Set, chosen *Set) bool {
	if c.takesExactRun(d, rule) {
		finder := runFinder{want: d.Needs[0].Pods}
		for id := range roomy.All {
			if finder.endsBefore(id) {
				break
			}
		}
		if finder.length == finder.want {
			*chosen = (*chosen)[:0]
			for id := finder.end - finder.length; id < finder.end; id++ {
				chosen.Add(id)
			}
			return true
		}
	}
	f := &c.among
	f.Avoid, f.onePodEach = f.Avoid[:0], true
	for i := range c.OpenNodes() {
		f.Avoid = append(f.Avoid, ^roomy.Word(i))
	}
	return c.Choose(d, rule, f, chosen)
}

// Deciding sets nodes to those with room for one of a job's pods, but may leave out some whose loss
// could not change where the job goes. It reports whether it has left out none.
func (c *Cluster) Deciding(d *Demand, rule *Placement, f *Filter, nodes *Set) (all bool) {
	*nodes = (*nodes)[:0]
	stops, finder := c.takesExactRun(d, rule) && len(f.Prefer) == 0, runFinder{want: d.Needs[0].Pods}
	for i := range d.Needs {
		s := c.searchFor(d, &d.Needs[i], f)
		for n := range s.all {
			if s.room(n, 1) == 0 {
				continue
			}
			if stops && finder.endsBefore(n.ID) {
				return false
			}
			nodes.Add(n.ID)
		}
	}
	return true
}

// takesExactRun reports whether a job goes to the first run of neighbours that has just as many nodes as it has pods, if there is one.
func (c *Cluster) takesExactRun(d *Demand, rule *Placement) bool {
	return rule.inRuns && c.network == nil && c.ranking.byWeight == nil && d.Counted() && rule.IgnoresRoom(d)
}

// A runFinder looks among rising IDs for a run of just the length that it wants.
type runFinder struct {
	want int
	// The present run has some length, and end is the ID after its last.
	length, end int
}

// endsBefore takes the next ID, unless the run that is wanted has ended before it.
func (r *runFinder) endsBefore(id int) bool {
	if id != r.end {
		if r.length == r.want {
			return true
		}
		r.length = 0
	}
	r.length, r.end = r.length+1, id+1
	return false
}
