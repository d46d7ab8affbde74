package slurmconf

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// The kinds of file. Another file of the same kind replaces one in a comparison.
const (
	kindConf         = "slurm.conf"
	kindNodes        = "Slurm nodes"
	kindPartitions   = "Slurm partitions"
	kindGres         = "gres.conf"
	kindTopology     = "Slurm topology"
	kindLicenses     = "Slurm licenses"
	kindReservations = "Slurm reservations"
	kindHistory      = "past Slurm reservations"
	kindEvents       = "Slurm node events"
	kindQOS          = "Slurm QOS"
	kindAssoc        = "Slurm associations"
	kindShares       = "Slurm shares"
)

var (
	settingStart = lazyRegexp(`(?i)\A(\s*#.*\n)*\s*([a-z]+\s*=|include\s|configuration data as of)`)
	controlKey   = lazyRegexp(`(?im)^\s*(ClusterName|SlurmctldHost|ControlMachine|Scheduler\w+|SelectType\w*|Priority(Type|Weight\w+)|PreemptType|GresTypes)\s*=`)
	gresLine     = lazyRegexp(`(?im)^([^#\n]*\s)?(Name=(gpu|mps|shard)(\s|$)|AutoDetect=)`)
	nodeLine     = lazyRegexp(`(?im)^\s*NodeName\s*=`)
	partLine     = lazyRegexp(`(?im)^\s*PartitionName\s*=`)
	topologyLine = lazyRegexp(`(?im)^\s*(SwitchName|BlockName)\s*=`)
	jobColumn    = lazyRegexp(`^(job_?(id|name)|submi|arrival|start|elapsed|duration|run_?time)`)
)

// A form is a kind of file that has a reader of its own.
type form struct {
	kind   string
	starts func(head []byte) bool
	read   func(*converter, File)
}

// lazyRegexp compiles a pattern on first use. Most commands need few of this package's, and start sooner.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func startsLike(pattern string) func([]byte) bool { return regexp.MustCompile(pattern).Match }

// forms lists the files that are neither settings nor tables.
var forms = []form{
	{kindReservations, startsLike(`\A\s*No reservations in the system\s*\z`), func(*converter, File) {}},
	{kindAssoc, startsLike(`\A(\s*#.*\n)*\s*Cluster - \S`), (*converter).readDump},
	{kindNodes, isNodeJSON, (*converter).readNodeJSON},
	{kindTopology, startsLike(`\A(\s*(#.*|---|%YAML.*)\n)*\s*-\s+(topology|cluster_default|tree|block|flat)\s*:`), (*converter).readTopologyYAML},
}

// Kind names the kind of Slurm configuration that a file starts like, or "".
func Kind(head []byte) string {
	if at := formOf(head); at >= 0 {
		return forms[at].kind
	}
	if isSettings(head) {
		return settingsKind(head)
	}
	return tableKind(head)
}

// isSettings reports whether a file starts with Key=Value. A spreadsheet's "sep=" line does not count.
func isSettings(head []byte) bool {
	return settingStart().Match(head) && !bytes.HasPrefix(head, []byte("sep="))
}

func formOf(head []byte) int {
	return slices.IndexFunc(forms, func(f form) bool { return f.starts(head) })
}

func settingsKind(head []byte) string {
	hasNodes, hasPartitions := nodeLine().Match(head), partLine().Match(head)
	head = bytes.TrimSpace(head)
	switch {
	case bytes.HasPrefix(head, []byte("JobId=")):
		return ""
	case bytes.HasPrefix(head, []byte("ReservationName=")):
		return kindReservations
	case bytes.HasPrefix(head, []byte("LicenseName=")):
		return kindLicenses
	case controlKey().Match(head), hasNodes && hasPartitions:
		return kindConf
	case gresLine().Match(head):
		return kindGres
	case hasNodes:
		return kindNodes
	case hasPartitions:
		return kindPartitions
	case topologyLine().Match(head):
		return kindTopology
	}
	return ""
}

func tableKind(head []byte) string {
	var header []string
	for _, name := range findTable(head).Names {
		header = append(header, columnKey(name))
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(header, func(column string) bool { return slices.Contains(names, column) })
	}
	switch {
	case slices.ContainsFunc(header, jobColumn().MatchString): // a table of jobs may have a name and a priority too
	case has("hostnames", "nodelist") && has("gres", "avail", "s:c:t", "avail_features", "memory"), has("partition") && has("nodes") && has("gres"):
		return kindNodes
	case has("timestamp"):
	case has("timestart") && has("name"):
		return kindHistory
	case has("timestart") && has("nodename"):
		return kindEvents
	case has("account") && has("rawshares", "rawusage", "normshares", "effectvusage"):
		return kindShares
	case has("account") && has("share", "fairshare", "parentname", "parname", "grptres", "grpjobs", "maxjobs", "maxtres", "maxsubmit", "maxwall"):
		return kindAssoc
	case has("name") && has("priority", "preempt", "usagefactor", "grptres", "grpjobs", "maxtres", "maxtrespu", "maxtrespa", "maxjobspu", "maxsubmitpu", "maxwall"):
		return kindQOS
	}
	return ""
}
