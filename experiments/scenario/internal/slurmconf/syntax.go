package slurmconf

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A setting is one Key=Value.
type setting struct {
	key, value string
	file       string
	line       int
}

func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %s", s.file, s.line, s.key, fmt.Sprintf(format, args...))
}

// as returns another setting from the same place.
func (s setting) as(key, value string) setting { return setting{key, value, s.file, s.line} }

// plain empties a value that is one of the listings' words for none.
func (s setting) plain() setting {
	if s.value == "(null)" || strings.EqualFold(s.value, "N/A") {
		s.value = ""
	}
	return s
}

// words splits a list at its commas.
func words(s setting) []string {
	return strings.FieldsFunc(s.value, func(sign rune) bool { return sign == ',' || sign == ' ' })
}

// A record holds settings by their keys in lower case.
type record map[string]setting

func (r record) put(s setting) { r[strings.ToLower(s.key)] = s.plain() }

// first returns the first of some settings that a record has.
func (r record) first(keys ...string) setting {
	for _, key := range keys {
		if s, ok := r[key]; ok {
			return s
		}
	}
	return setting{}
}

// file names where a record that is not empty came from.
func (r record) file() string { return r[sortedKeys(r)[0]].file }

func (r record) lower(key string) string { return strings.ToLower(r[key].value) }

// lists reports whether a comma-separated value has one of some words.
func (r record) lists(key string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(r.lower(key), ","), func(word string) bool { return slices.Contains(words, strings.TrimSpace(word)) })
}

// A statement is a line of slurm.conf, or a whole node or partition of scontrol's.
type statement []setting

var (
	includeLine = regexp.MustCompile(`(?i)^include\s+(\S+)$`)
	shownKey    = regexp.MustCompile(`^(\w+)(?:\[\d+\])?\s+=(.*)$`)
	// In slurm.conf there may be blanks around the sign; in a listing a value may be empty.
	confPair    = regexp.MustCompile(`^(\w+)\s*\+?=\s*("[^"]*"|\S*)\s*`)
	listingPair = regexp.MustCompile(`(?:^|\s)(\w+)=(\S*)`)
	listingMark = regexp.MustCompile(`(?m)^Configuration data as of|^[^#\n]*\s(CPUTot|TotalNodes)=|^(Reservation|License)Name=`)
	recordStart = regexp.MustCompile(`^(Node|Partition|Reservation|License)Name=`)
	// otherFile heads what scontrol show config adds of cgroup.conf and the like.
	otherFile = regexp.MustCompile(`^\w[\w ]* Configuration:`)
)

// statements reads slurm.conf, gres.conf, or what scontrol shows.
func statements(file string, text []byte) ([]statement, error) {
	if listingMark.Match(text) {
		return listing(file, text), nil
	}
	var all []statement
	var joined strings.Builder
	number, first := 0, 1
	for line := range strings.Lines(string(text) + "\n") {
		number++
		line, continued := strings.CutSuffix(strings.TrimSpace(withoutComment(line)), `\`)
		if joined.WriteString(line); continued {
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
	if parts := includeLine.FindStringSubmatch(rest); parts != nil {
		return statement{{"Include", parts[1], file, line}}, nil
	}
	for rest != "" {
		parts := confPair.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("%s:%d: %.40q is not a setting; write Key=Value, or start a comment with #", file, line, rest)
		}
		s, rest = append(s, setting{parts[1], strings.Trim(parts[2], `"`), file, line}), rest[len(parts[0]):]
	}
	return s, nil
}

// listing reads what scontrol shows, with or without -o.
// Their free text is passed over.
func listing(file string, text []byte) (all []statement) {
	number, open, isOther := 0, false, false
	for line := range strings.Lines(string(text)) {
		number++
		isOther = isOther || otherFile.MatchString(line)
		if parts := shownKey.FindStringSubmatch(strings.TrimRight(line, "\r\n")); parts != nil && !isOther {
			all, open = append(all, statement{{parts[1], strings.TrimSpace(parts[2]), file, number}}), false
			continue
		}
		if recordStart.MatchString(line) {
			all, open = append(all, nil), true
		}
		if !open {
			continue
		}
		line, _, _ = strings.Cut(line, " Reason=")
		for _, parts := range listingPair.FindAllStringSubmatch(line, -1) {
			all[len(all)-1] = append(all[len(all)-1], setting{parts[1], parts[2], file, number})
		}
	}
	return all
}
