package slurmconf

import (
	"fmt"
	"maps"
	"strings"
)

// A statement is a line of slurm.conf, or a whole node or partition in scontrol's output.
type statement []setting

var (
	includeLine = lazyRegexp(`(?i)^include\s+(\S+)$`)
	shownKey    = lazyRegexp(`^(\w+)(?:\[\d+\])?\s+=(.*)$`)
	// In slurm.conf there may be blanks around the sign; in a listing a value may be empty.
	confPair    = lazyRegexp(`^(\w+)\s*\+?=\s*("[^"]*"|\S*)\s*`)
	listingPair = lazyRegexp(`(?:^|\s)(\w+)=(\S*)`)
	listingMark = lazyRegexp(`(?m)^Configuration data as of|^[^#\n]*\s(CPUTot|TotalNodes)=|^(Reservation|License)Name=`)
	recordStart = lazyRegexp(`^(Node|Partition|Reservation|License)Name=`)
	// otherFile starts the part of scontrol show config that is from cgroup.conf and the like.
	otherFile = lazyRegexp(`^\w[\w ]* Configuration:`)
)

// statements reads slurm.conf, gres.conf, or what scontrol shows.
func statements(file string, text []byte) ([]statement, error) {
	if listingMark().Match(text) {
		return listing(file, text), nil
	}
	var all []statement
	var joined strings.Builder
	number, first := 0, 1
	for line := range strings.Lines(string(text) + "\n") {
		number++
		line, continued := strings.CutSuffix(strings.TrimSpace(withoutComment(line)), `\`)
		joined.WriteString(line)
		if continued {
			joined.WriteByte(' ')
			continue
		}
		s, err := parseLine(strings.TrimSpace(joined.String()), file, first)
		if err != nil {
			return nil, err
		}
		if len(s) > 0 {
			all = append(all, s)
		}
		joined.Reset()
		first = number + 1
	}
	return all, nil
}

func withoutComment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] != '\\') {
			return line[:i]
		}
	}
	return line
}

func parseLine(rest, file string, line int) (s statement, err error) {
	if parts := includeLine().FindStringSubmatch(rest); parts != nil {
		return statement{{"Include", parts[1], file, line}}, nil
	}
	for rest != "" {
		parts := confPair().FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("%s:%d: %.40q is not a setting; write Key=Value, or start a comment with #", file, line, rest)
		}
		s, rest = append(s, setting{parts[1], strings.Trim(parts[2], `"`), file, line}), rest[len(parts[0]):]
	}
	return s, nil
}

// listing reads scontrol's output, with or without -o. It skips the free text of a Reason.
func listing(file string, text []byte) (all []statement) {
	number, open, isOther := 0, false, false
	for line := range strings.Lines(string(text)) {
		number++
		isOther = isOther || otherFile().MatchString(line)
		if parts := shownKey().FindStringSubmatch(strings.TrimRight(line, "\r\n")); parts != nil && !isOther {
			all, open = append(all, statement{{parts[1], strings.TrimSpace(parts[2]), file, number}}), false
			continue
		}
		if recordStart().MatchString(line) {
			all, open = append(all, nil), true
		}
		if !open {
			continue
		}
		line, _, _ = strings.Cut(line, " Reason=")
		for _, parts := range listingPair().FindAllStringSubmatch(line, -1) {
			all[len(all)-1] = append(all[len(all)-1], setting{parts[1], parts[2], file, number})
		}
	}
	return all
}

// over returns the statement's settings on top of defaults.
func (s statement) over(defaults record) record {
	r := record{}
	maps.Copy(r, defaults)
	for _, one := range s {
		r.put(one)
	}
	return r
}

// declare adds a node or a partition to list, or changes the defaults for the next ones.
func (s statement) declare(list []record, defaults *record) []record {
	if strings.EqualFold(s[0].value, "DEFAULT") {
		*defaults = s.over(*defaults)
		return list
	}
	return append(list, s.over(*defaults))
}
