package slurmconf

import (
	"math"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// tresNames gives our names for Slurm's trackable resources.
var tresNames = map[string]string{"cpu": units.CPU, "mem": units.Memory, "node": "pods", "gres/gpu": units.GPU, "billing": "tres/billing"}

// resourceOf returns our name for a trackable resource, or "" if jobs do not carry it.
func resourceOf(tres string) string {
	kind, name, _ := strings.Cut(tres, "/")
	kind = strings.ToLower(kind)
	if kind == "license" || kind == "gres" && (strings.HasPrefix(strings.ToLower(name), "gpu:") || name == "shard") {
		return kind + "/" + strings.ToLower(name)
	}
	return tresNames[strings.ToLower(tres)]
}

// suffixed reads "1.5G" as a number and the size of its unit.
func (c *converter) suffixed(s setting, defaultUnit float64) (number, unit float64) {
	unit = defaultUnit
	if last := len(s.value) - 1; last > 0 {
		if power := strings.Index("KMGTP", strings.ToUpper(s.value[last:])); power >= 0 {
			s.value, unit = s.value[:last], math.Ldexp(1, 10*(power+1))
		}
	}
	return c.number(s, 0), unit
}

// tres reads "cpu=4,mem=8G,gres/gpu=1". In prices a suffix divides: mem=2G is 2 per GiB.
func (c *converter) tres(s setting, prices bool) map[string]float64 {
	amounts := map[string]float64{}
	list := pairs(s)
	for _, key := range sortedKeys(list) {
		item, name := list[key], resourceOf(key)
		item.key = s.key + " " + item.key
		// A price for one GPU type or a licence would need what the job was given.
		if name == "" || prices && strings.Contains(name, "/") && name != "gres/shard" {
			c.skip(item)
			continue
		}
		defaultUnit := 1.0
		if name == units.Memory {
			defaultUnit = 1 << 20
		}
		switch number, unit := c.suffixed(item, defaultUnit); {
		case isUnset(item.value):
		case prices:
			amounts[name] = number / unit
		default:
			amounts[name] = number * unit
		}
	}
	return amounts
}

func (c *converter) tresLimit(tres setting) *batch.Limit { return c.limit(tres, setting{}, setting{}) }

// limit reads caps on resources, running jobs and submitted ones. It is nil if all are absent.
func (c *converter) limit(tres, jobs, submitted setting) *batch.Limit {
	l := &batch.Limit{Resources: map[string]units.Quantity{}}
	for name, amount := range c.tres(tres, false) {
		l.Resources[name] = units.Quantity(amount)
	}
	if !isUnset(jobs.value) {
		l.Jobs = new(c.count(jobs, 0))
	}
	if !isUnset(submitted.value) {
		l.Submitted = new(c.count(submitted, 0))
	}
	if l.Jobs == nil && l.Submitted == nil && len(l.Resources) == 0 {
		return nil
	}
	if err := l.Check(); err != nil {
		c.fail(tres.errorf("%v", err))
	}
	if !c.enforcesLimits() {
		return nil
	}
	return l
}

func (c *converter) wallLimit(s setting) units.Time {
	if isUnset(s.value) || !c.enforcesLimits() {
		return 0
	}
	return c.duration(s, 0)
}

// enforcesLimits warns if limits are not enforced. Slurm also reads the number 2 as "limits" (read_config.c).
func (c *converter) enforcesLimits() bool {
	if len(c.controller) == 0 || c.controller.lists("accountingstorageenforce", "limits", "safe", "all", "2") {
		return true
	}
	c.warn("the sacctmgr limits are left out, as AccountingStorageEnforce does not have limits")
	return false
}
