package slurmconf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces"
)

// The kinds of file. Another file of the same kind replaces one in a comparison.
const (
	kindConf       = "slurm.conf"
	kindNodes      = "Slurm nodes"
	kindPartitions = "Slurm partitions"
	kindGres       = "gres.conf"
	kindQOS        = "Slurm QOS"
	kindAssoc      = "Slurm associations"
)

var (
	settingStart = regexp.MustCompile(`(?i)\A(\s*#.*\n)*\s*([a-z]+\s*=|include\s|configuration data as of)`)
	controlKey   = regexp.MustCompile(`(?im)^\s*(ClusterName|SlurmctldHost|ControlMachine|Scheduler\w+|SelectType\w*|Priority(Type|Weight\w+)|PreemptType|GresTypes)\s*=`)
	gresLine     = regexp.MustCompile(`(?im)^([^#\n]*\s)?(Name=(gpu|mps|shard)(\s|$)|AutoDetect=)`)
	nodeLine     = regexp.MustCompile(`(?im)^\s*NodeName\s*=`)
	jobColumn    = regexp.MustCompile(`^(job_?(id|name)|submi|arrival|timestamp|start|elapsed|duration|run_?time)`)
	partLine     = regexp.MustCompile(`(?im)^\s*PartitionName\s*=`)
)

// Kind names the kind of Slurm configuration that a file starts like, or "".
func Kind(head []byte) string {
	if settingStart.Match(head) {
		switch hasNodes, hasPartitions := nodeLine.Match(head), partLine.Match(head); {
		case controlKey.Match(head), hasNodes && hasPartitions:
			return kindConf
		case gresLine.Match(head) && !bytes.Contains(head, []byte("JobId=")):
			return kindGres
		case hasNodes:
			return kindNodes
		case hasPartitions:
			return kindPartitions
		}
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	header := strings.Split(columnKey(string(line)), "|")
	has := func(names ...string) bool {
		return slices.ContainsFunc(header, func(column string) bool { return slices.Contains(names, column) })
	}
	switch {
	case slices.ContainsFunc(header, jobColumn.MatchString): // a table of jobs may have a name and a priority too
	case has("account") && has("share", "fairshare", "parentname", "parname", "grptres", "grpjobs", "maxjobs"):
		return kindAssoc
	case has("name") && has("priority", "preempt", "usagefactor", "grptres", "maxtrespu", "maxwall"):
		return kindQOS
	}
	return ""
}

func columnKey(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "")) }

// A setting is one Key=Value.
type setting struct {
	key, value string
	file       string
	line       int
}

func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %s", s.file, s.line, s.key, fmt.Sprintf(format, args...))
}

// A record holds settings by their keys in lower case.
type record map[string]setting

// put adds a setting. Slurm's listings have several words for no value.
func (r record) put(s setting) {
	if s.value == "(null)" || s.value == "N/A" {
		s.value = ""
	}
	r[strings.ToLower(s.key)] = s
}

func (r record) lower(key string) string { return strings.ToLower(r[key].value) }

// lists reports whether a comma-separated value has one of some words.
func (r record) lists(key string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(r.lower(key), ","), func(word string) bool { return slices.Contains(words, strings.TrimSpace(word)) })
}

// A statement is a line of slurm.conf, or a whole node or partition of scontrol's.
type statement []setting

var (
	includeLine = regexp.MustCompile(`(?i)^include\s+(\S+)$`)
	shownKey    = regexp.MustCompile(`^([\w\[\]]+)\s+=(.*)$`)
	// In slurm.conf there may be blanks around the sign; in a listing a value may be empty.
	confPair    = regexp.MustCompile(`^(\w+)\s*\+?=\s*("[^"]*"|\S*)\s*`)
	listingPair = regexp.MustCompile(`(?:^|\s)(\w+)=(\S*)`)
	listingMark = regexp.MustCompile(`(?m)^Configuration data as of|^[^#\n]*\s(CPUTot|TotalNodes)=`)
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

// listing reads scontrol show config, nodes and partitions, with or without -o.
// Their free text is passed over.
func listing(file string, text []byte) (all []statement) {
	number, open := 0, false
	for line := range strings.Lines(string(text)) {
		number++
		if parts := shownKey.FindStringSubmatch(strings.TrimRight(line, "\r\n")); parts != nil {
			all, open = append(all, statement{{parts[1], strings.TrimSpace(parts[2]), file, number}}), false
			continue
		}
		if strings.HasPrefix(line, "NodeName=") || strings.HasPrefix(line, "PartitionName=") {
			all, open = append(all, nil), true
		}
		if !open {
			continue
		}
		for _, parts := range listingPair.FindAllStringSubmatch(line, -1) {
			all[len(all)-1] = append(all[len(all)-1], setting{parts[1], parts[2], file, number})
		}
	}
	return all
}

// table reads the output of sacctmgr -P or -p. Values keep their leading blanks.
func table(file string, text []byte) (rows []record, err error) {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	header := strings.Split(columnKey(string(first)), "|")
	t := traces.FindTable(text, func(name string) bool { return slices.Contains(header, columnKey(name)) })
	err = t.Each(file, func(line int, cells []string) error {
		row := record{}
		for i, name := range t.Names {
			if cell := strings.TrimRight(cells[i], " "); cell != "" {
				row.put(setting{strings.Join(strings.Fields(name), ""), cell, file, line})
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
