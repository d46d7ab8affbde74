package slurmconf

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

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

// thousands matches "1.024", a thousands separator that would be misread as a decimal point.
var thousands = lazyRegexp(`^[1-9]\d{0,2}\.\d{3}$`)

// usage reads billing-seconds, which outgrow Slurm's other numbers.
func (c *converter) usage(s setting) float64 {
	v, err := strconv.ParseFloat(cmp.Or(s.value, "0"), 64)
	if err != nil || !(v >= 0 && v <= 1e18) || thousands().MatchString(s.value) {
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
	if v != math.Trunc(v) || thousands().MatchString(s.value) {
		c.fail(s.errorf("%.40q is not a whole number; write only digits", s.value))
	}
	return int(min(v, math.MaxInt32))
}

func (c *converter) seconds(s setting, fallback units.Time) units.Time {
	return units.FromSeconds(c.number(s, fallback.Seconds()))
}

var timeForm = lazyRegexp(`^(?:(\d{1,9})-)?(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?(?: min)?$`)

// duration reads minutes, minutes:seconds, hours:minutes:seconds, or days-hours[:minutes[:seconds]].
func (c *converter) duration(s setting, fallback units.Time) units.Time {
	if isUnset(s.value) {
		return fallback
	}
	parts := timeForm().FindStringSubmatch(strings.TrimSpace(s.value))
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
