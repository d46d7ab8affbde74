package slurmconf

import (
	"cmp"
	"math"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// addUsage takes a row of sshare. Its column FairShare is a result, and is not read.
func (c *converter) addUsage(t *accountTree, r record) {
	c.skipRest(r, sharesKeys)
	usage := c.usage(r["rawusage"])
	switch {
	case r["account"].value == "":
	case r["user"].value != "":
		u := t.user(strings.TrimSpace(r["account"].value), r["user"].value)
		u.Shares, u.Usage = cmp.Or(u.Shares, c.shares(r["rawshares"])), u.Usage+usage
	default:
		a := t.place(r)
		a.Shares, a.Usage = cmp.Or(a.Shares, c.shares(r["rawshares"])), usage
	}
}

// rewindUsage estimates the usage at the start of the history from sshare's, which is from its end.
//
// Say decay leaves a fraction w over the history, and the jobs account for J of the final
// usage U. The start was then (U-J)/w. As w shrinks that magnifies every error, while U
// itself becomes a fair guess. Weighting the first by w and U by 1-w gives (2-w)U - J.
func (c *converter) rewindUsage() {
	share := c.Scheduler.FairShare
	if share == nil || len(c.shareRows) == 0 {
		return
	}
	byUser, byAccount := c.recordedUsage(share.HalfLife)
	if len(byUser) == 0 {
		return
	}
	left := decay(c.jobs.Latest, share.HalfLife)
	rewind := func(usage *float64, ofJobs float64) { *usage = max(0, math.Round(float64((2-left)**usage)-ofJobs)) }
	for i := range c.Scheduler.Accounts {
		a := &c.Scheduler.Accounts[i]
		rewind(&a.Usage, byAccount[a.Name])
		for j := range a.Users {
			rewind(&a.Users[j].Usage, byUser[[2]string{a.Name, a.Users[j].Name}])
		}
	}
}

func decay(t, halfLife units.Time) float64 {
	if halfLife == 0 {
		return 1
	}
	return math.Exp2(-t.Seconds() / halfLife.Seconds())
}

// recordedUsage returns the jobs' decayed usage at the end of the history. An account's includes its sub-accounts'.
func (c *converter) recordedUsage(halfLife units.Time) (byUser map[[2]string]float64, byAccount map[string]float64) {
	byUser, byAccount = map[[2]string]float64{}, map[string]float64{}
	parents, rate := map[string]string{}, c.billing()
	for _, a := range c.Scheduler.Accounts {
		parents[a.Name] = a.Parent
	}
	for _, jobs := range [][]sim.Job{c.jobs.Jobs, c.jobs.Unfinished} {
		for i := range jobs {
			j, h := &jobs[i], &jobs[i].More().Recorded
			if !h.Start.Known {
				continue
			}
			from, to := max(0, h.Start.At), cmp.Or(h.End, sim.At(c.jobs.Latest)).At
			seconds := max(0, to-from).Seconds()
			if halfLife > 0 {
				seconds = halfLife.Seconds() / math.Ln2 * (1 - decay(max(0, to-from), halfLife)) * decay(c.jobs.Latest-to, halfLife)
			}
			use := float64(seconds * rate(j))
			byUser[[2]string{j.Owner.Account, j.Owner.User}] += use
			for name, depth := j.Owner.Account, 0; name != "" && depth < maxDepth; name, depth = parents[name], depth+1 {
				byAccount[name] += use
			}
		}
	}
	return byUser, byAccount
}

// billing returns a function that gives a job's charge for each second.
func (c *converter) billing() func(*sim.Job) float64 {
	queues, factors := map[string]*batch.Queue{}, map[string]*float64{}
	for i, q := range c.Scheduler.Queues {
		queues[q.Name] = &c.Scheduler.Queues[i]
	}
	for _, q := range c.Scheduler.QOS {
		factors[q.Name] = q.UsageFactor
	}
	return func(j *sim.Job) float64 {
		prices := c.Scheduler.FairShare.Billing
		if q := queues[j.Owner.Queue]; q != nil && len(q.Billing) > 0 {
			prices = q.Billing
		}
		total := float64(prices["pods"] * float64(j.Shape.Pods))
		for _, r := range j.Shape.Requests {
			total += float64(prices[r.Resource] * float64(units.QuantityOf(r.Resource, j.Shape.Total(r.Resource))))
		}
		if factor := factors[j.Owner.QOS]; factor != nil {
			total *= *factor
		}
		return total
	}
}
