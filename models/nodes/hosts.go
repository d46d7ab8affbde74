package nodes

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// maxHosts bounds the names in one list.
	maxHosts = 200_000
	// maxHostName bounds a name, ranges included.
	maxHostName = 255
)

var errTooManyHosts = fmt.Errorf("it names more than %d nodes", maxHosts)

// ExpandHosts lists the names in "a,n[01-03,7]x[1-2]".
func ExpandHosts(list string) (names []string, err error) {
	depth, from := 0, 0
	for i := 0; i <= len(list); i++ {
		switch {
		case i < len(list) && list[i] == '[':
			depth++
		case i < len(list) && list[i] == ']':
			depth--
		case i == len(list) || depth == 0 && (list[i] == ',' || list[i] == ' '):
			if from < i {
				names, err = expandPattern(names, "", list[from:i])
			}
			if err != nil {
				return nil, err
			}
			from = i + 1
		}
	}
	return names, nil
}

// expandPattern appends the names that one pattern stands for, each after a prefix.
func expandPattern(names []string, prefix, pattern string) ([]string, error) {
	text, rest, bracketed := strings.Cut(pattern, "[")
	ranges, rest, closed := strings.Cut(rest, "]")
	prefix += text
	switch {
	case bracketed && !closed || strings.Contains(text, "]"):
		return nil, errors.New("its brackets do not match")
	case len(prefix) > maxHostName:
		return nil, fmt.Errorf("a node's name may have at most %d characters", maxHostName)
	case len(names) == maxHosts:
		return nil, errTooManyHosts
	case !bracketed:
		return append(names, prefix), nil
	}
	for span := range strings.SplitSeq(ranges, ",") {
		low, high, isRange := strings.Cut(span, "-")
		if !isRange {
			high = low
		}
		first, err := strconv.ParseUint(low, 10, 32)
		last, errLast := strconv.ParseUint(high, 10, 32)
		if err != nil || errLast != nil || first > last {
			return nil, fmt.Errorf("%.40q is not a range; write it as n[01-16,20]", span)
		}
		for n := first; n <= last; n++ {
			names, err = expandPattern(names, fmt.Sprintf("%s%0*d", prefix, min(len(low), maxHostName+1), n), rest)
			if err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}

// Hosts names nodes, as Slurm's host lists do: "n[01-16]".
type Hosts []string

// Names lists every name, in order. It leaves out a list that is not valid.
func (h Hosts) Names() (names []string) {
	for _, list := range h {
		more, _ := ExpandHosts(list) // check has seen it
		names = append(names, more...)
	}
	return names
}

func (h Hosts) check(key string) error {
	total := 0
	for _, list := range h {
		names, err := ExpandHosts(list)
		total += len(names)
		if total > MaxNodes {
			err = errTooManyHosts
		}
		if err != nil {
			return units.BadKey(key, "%.60q is not a list of nodes: %v", list, err)
		}
	}
	return nil
}
