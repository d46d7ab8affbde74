package slurmconf

import (
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// hostList writes names as ranges, in their order: n[01-03], m1.
func hostList(names []string) (list nodes.Hosts) {
	for from, to := 0, 0; from < len(names); from = to {
		stem := strings.TrimRight(names[from], digits)
		first := names[from][len(stem):]
		number, err := strconv.ParseUint(first, 10, 31)
		isNext := func(name string) bool {
			next := strconv.Itoa(int(number) + to - from)
			return err == nil && name == stem+strings.Repeat("0", max(0, len(first)-len(next)))+next
		}
		for to = from + 1; to < len(names) && isNext(names[to]); {
			to++
		}
		if to == from+1 {
			list = append(list, names[from])
		} else {
			list = append(list, stem+"["+first+"-"+names[to-1][len(stem):]+"]")
		}
	}
	return list
}

const digits = "0123456789"

// spanName names a run of nodes: "n01-16", or "eureka-hoth".
func spanName(first, last string) string {
	if first == last {
		return first
	}
	if stem := strings.TrimRight(first, digits); stem == strings.TrimRight(last, digits) {
		last = last[len(stem):]
	}
	return first + "-" + last
}

func (c *converter) expand(s setting) []string {
	if c.err != nil {
		return nil
	}
	names, err := nodes.ExpandHosts(s.value)
	if err != nil {
		c.fail(s.errorf("%v", err))
	}
	c.countNames(s, len(names))
	return names
}

// countNames fails once the lists have named more than maxNames nodes.
func (c *converter) countNames(s setting, names int) {
	c.names += names
	if c.names > maxNames {
		c.fail(s.errorf("the lists of nodes hold more than %d names in all", maxNames))
	}
}
