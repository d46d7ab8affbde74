// Package limits works out the terms on which a job runs: its defaults, and the limits
// of its queue, QOS, account and user. It counts what jobs hold against those.
package limits

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Limits can be on these beside the resources that pods ask for.
const (
	// Jobs is the resource of which every job takes one.
	Jobs = "jobs"
	// submitted is taken from submission on.
	submitted = "submitted"
	// distinctNodes counts a node once, however many of the holder's jobs are on it.
	distinctNodes = "tres/node"
	// billing is the job's rate under the queue's weights, or else its CPUs.
	billing = "tres/billing"
	// typePrefix and licensePrefix go before the name of a GPU type or a licence.
	typePrefix, licensePrefix = "gres/gpu:", "license/"
)

// A scope says what a limit is held against.
type scope uint8

const (
	allJobs scope = iota
	oneJob
	oneNode
	leastJob
)

// A Limit caps one resource for one holder. It is also the key of its counter.
type Limit struct {
	// Holder is whose limit it is: "account alpha".
	Holder, Resource string
	Most             int64
	scope            scope
}

// IsLicense reports whether the limit is the cluster's number of a licence.
func (l *Limit) IsLicense() bool { return l.Holder == licenseHolder }

const licenseHolder = "the cluster"

// Human puts an amount of the limit's resource in words.
func (l *Limit) Human(amount int64) string {
	plural := func(n int64, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	whole := int64(units.QuantityOf(l.Resource, amount))
	if gpuType, isType := strings.CutPrefix(l.Resource, typePrefix); isType {
		return plural(whole, gpuType+" GPU")
	}
	if name, isLicense := strings.CutPrefix(l.Resource, licensePrefix); isLicense {
		return plural(whole, name+" licence")
	}
	switch l.Resource {
	case Jobs:
		return plural(amount, "job")
	case submitted:
		return plural(amount, "submitted job")
	case distinctNodes:
		return plural(whole, "node")
	}
	return units.HumanAmount(l.Resource, amount)
}

// amountsOf lists a directory's limit by resource.
func amountsOf(l *directory.Limit) (all []sim.Request) {
	if l == nil {
		return nil
	}
	if l.Jobs != nil {
		all = append(all, sim.Request{Resource: Jobs, Amount: int64(*l.Jobs)})
	}
	if l.Submitted != nil {
		all = append(all, sim.Request{Resource: submitted, Amount: int64(*l.Submitted)})
	}
	for _, name := range slices.Sorted(maps.Keys(l.Resources)) {
		all = append(all, sim.Request{Resource: name, Amount: toAmount(name, float64(l.Resources[name]))})
	}
	return all
}

// toAmount converts a number of a resource, and caps one that cannot be counted.
func toAmount(resource string, number float64) int64 {
	amount, err := units.Quantity(number).Amount(resource)
	if err != nil {
		return units.MaxAmount
	}
	return amount
}

// AmountOf returns a job's total of a resource. That may also be pods, a licence, or jobs, of which it is one.
func AmountOf(shape *sim.Shape, resource string) (total int64) {
	name, isLicense := strings.CutPrefix(resource, licensePrefix)
	switch {
	case resource == Jobs || resource == submitted:
		return 1
	case isLicense:
		for _, l := range shape.Licenses {
			if strings.EqualFold(l.Resource, name) {
				total += toAmount(resource, float64(l.Amount))
			}
		}
		return total
	}
	for _, set := range shape.Sets() {
		total += int64(set.Pods) * amountPerPod(&set, resource)
	}
	return total
}

// amountPerPod counts GPUs for a type only if the pod names that one (resource_limits.html, Specific limits over GRES).
func amountPerPod(set *sim.PodSet, resource string) int64 {
	gpuType, isType := strings.CutPrefix(resource, typePrefix)
	switch {
	case resource == "pods" || resource == distinctNodes:
		return toAmount(resource, 1)
	case !isType:
		return set.Amount(resource)
	case strings.EqualFold(set.GPUType, gpuType):
		return set.Amount(units.GPU)
	}
	return 0
}
