package slurmconf

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The methods here return a fallback for a setting that is absent or bad, and keep the first error.

func (c *converter) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// maxNumber is above Slurm's 32 bits.
const maxNumber = 1 << 32

func isUnset(value string) bool {
	return slices.Contains([]string{"", "unlimited", "infinite", "none", "-1"}, strings.ToLower(strings.TrimSpace(value)))
}

func (c *converter) number(s setting, fallback float64) float64 {
	if isUnset(s.value) {
		return fallback
	}
	// Slurm reads a K as 1024 (s_p_handle_uint32).
	text, isKilo := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(s.value)), "K")
	v, err := strconv.ParseFloat(text, 64)
	if isKilo {
		v *= 1 << 10
	}
	if err != nil || !(v >= 0 && v < maxNumber) {
		c.fail(s.errorf("%.40q is not a number from 0 to %d", s.value, maxNumber-1))
		return fallback
	}
	return v
}

// thousands is a whole number with a point between its digits, which would read as a fraction.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

// usage reads billing-seconds, which outgrow Slurm's other numbers.
func (c *converter) usage(s setting) float64 {
	v, err := strconv.ParseFloat(cmp.Or(s.value, "0"), 64)
	if err != nil || !(v >= 0 && v <= 1e18) || thousands.MatchString(s.value) {
		c.fail(s.errorf("%.40q is not a usage; export it again with sshare -a -P", s.value))
		return 0
	}
	return v
}

// mebibytes reads an amount of memory in slurm.conf.
func (c *converter) mebibytes(s setting) units.Quantity {
	return units.Quantity(c.count(s, 0)) * (1 << 20)
}

func (c *converter) count(s setting, fallback int) int {
	v := c.number(s, float64(fallback))
	if v != math.Trunc(v) || thousands.MatchString(s.value) {
		c.fail(s.errorf("%.40q is not a whole number; write only digits", s.value))
	}
	return int(min(v, math.MaxInt32))
}

func (c *converter) seconds(s setting, fallback units.Time) units.Time {
	return units.FromSeconds(c.number(s, fallback.Seconds()))
}

var timeForm = regexp.MustCompile(`^(?:(\d{1,9})-)?(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?(?: min)?$`)

// duration reads minutes, minutes:seconds, hours:minutes:seconds, or days-hours[:minutes[:seconds]].
func (c *converter) duration(s setting, fallback units.Time) units.Time {
	if isUnset(s.value) {
		return fallback
	}
	parts := timeForm.FindStringSubmatch(strings.TrimSpace(s.value))
	if parts == nil {
		c.fail(s.errorf("%.40q is not a time; write minutes, hours:minutes:seconds or days-hours", s.value))
		return fallback
	}
	sizes := []float64{86400, 3600, 60, 1}
	if parts[1] == "" && parts[4] == "" {
		sizes = []float64{0, 60, 1, 0}
	}
	var seconds float64
	for i, size := range sizes {
		n, _ := strconv.Atoi(parts[i+1]) // digits, or absent
		seconds += float64(n) * size
	}
	return units.FromSeconds(seconds)
}

// pairs splits "a=1,b" into settings of their own. A bare word has the value "yes".
func pairs(s setting) record {
	r := record{}
	for pair := range strings.SplitSeq(s.value, ",") {
		key, value, hasValue := strings.Cut(strings.TrimSpace(pair), "=")
		if !hasValue {
			value = "yes"
		}
		if key != "" {
			r.put(setting{key, value, s.file, s.line})
		}
	}
	return r
}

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

// suffixed reads a number and the size of its unit: "1.5G". Without a unit that is plain.
func (c *converter) suffixed(s setting, plain float64) (number, unit float64) {
	unit = plain
	if last := len(s.value) - 1; last > 0 {
		if power := strings.Index("KMGTP", strings.ToUpper(s.value[last:])); power >= 0 {
			s.value, unit = s.value[:last], math.Ldexp(1, 10*(power+1))
		}
	}
	return c.number(s, 0), unit
}

// tres reads "cpu=4,mem=8G,gres/gpu=1". As prices, they are per unit and not in units.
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
		plain := 1.0
		if name == units.Memory {
			plain = 1 << 20
		}
		switch number, unit := c.suffixed(item, plain); {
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

// enforcesLimits warns if it does not. Slurm also reads the number 2 as limits (read_config.c).
func (c *converter) enforcesLimits() bool {
	if len(c.controller) == 0 || c.controller.lists("accountingstorageenforce", "limits", "safe", "all", "2") {
		return true
	}
	c.warn("the sacctmgr limits are left out, as AccountingStorageEnforce does not have limits")
	return false
}
