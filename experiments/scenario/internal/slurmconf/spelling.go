package slurmconf

import (
	"slices"
	"strings"
)

// modelledKeys are the keys in which a typo would silently change the schedule.
var modelledKeys = strings.Fields(`SchedulerType SchedulerParameters SelectType SelectTypeParameters PreemptType PreemptMode
	PriorityType PriorityFlags PriorityMaxAge PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityWeightAge
	PriorityWeightFairshare PriorityWeightQOS PriorityWeightPartition PriorityWeightJobSize AccountingStorageEnforce
	NodeName RealMemory CoresPerSocket ThreadsPerCore Gres PartitionName PriorityTier PriorityJobFactor MaxTime TRESBillingWeights`)

// checkSpelling refuses invalid names, and warns of a key that is one typo from a
// modelled one. Other unknown keys may belong to some release or plugin.
func (c *converter) checkSpelling(s statement) {
	if first := strings.ToLower(s[0].key); first == "nodename" || first == "partitionname" {
		if name := s[0].value; name == "" || strings.ContainsAny(name, " \t=") {
			c.fail(s[0].errorf("%.40q is not a name; write one with no blank or = in it", name))
		}
	}
	for _, one := range s {
		key := strings.ToLower(one.key)
		at := slices.IndexFunc(modelledKeys, func(known string) bool {
			return max(len(key)-len(known), len(known)-len(key)) <= 1 && oneTypoApart(key, strings.ToLower(known))
		})
		isTRES := key == "tres" // a real key, though one typo from Gres
		if at >= 0 && !isTRES && len(c.Warnings) < maxSkipped {
			c.warn("%s:%d: %s is not a Slurm setting and is left out; did you mean %s?", one.file, one.line, one.key, modelledKeys[at])
		}
	}
}

// oneTypoApart reports whether two words differ by one letter, or by a swap of two.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
