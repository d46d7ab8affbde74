package slurmconf

import (
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A manualEntry is a key of slurm.conf(5), or an option listed under one.
type manualEntry struct{ heading, parent, key, text string }

func readManual(t *testing.T) (entries []manualEntry) {
	t.Helper()
	file, err := os.Open("/usr/share/man/man5/slurm.conf.5.gz")
	if err != nil && os.Getenv("GPUQSIM_REQUIRE_TOOLS") != "1" {
		t.Skip("Slurm's manual is not installed")
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	heading, parent, depth, previous := "", "", 0, ""
	for line := range strings.Lines(string(text)) {
		name := manualKey.FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, ".SH"):
			heading, depth = strings.Trim(line[3:], "\" \n"), 0
		case strings.HasPrefix(line, ".RS"):
			depth++
		case strings.HasPrefix(line, ".RE"):
			depth = max(0, depth-1)
		case strings.HasPrefix(previous, ".TP") && name != nil && depth == 0:
			parent, entries = name[1], append(entries, manualEntry{heading: heading, key: name[1]})
		case strings.HasPrefix(previous, ".TP") && name != nil && depth == 1:
			entries = append(entries, manualEntry{heading: heading, parent: parent, key: name[1]})
		case len(entries) > 0:
			entries[len(entries)-1].text += line
		}
		previous = line
	}
	return entries
}

var (
	manualKey       = regexp.MustCompile(`^\\fB(\w+)`)
	aboutScheduling = regexp.MustCompile(`(?i)schedul|backfill|preempt|priorit|pending|requeue`)
)

// idleKeys change no start by themselves, though the manual speaks of scheduling. They concern logs, job steps,
// the controller's own load, faults that a history shows anyway, or another key that gets the warning.
var idleKeys = strings.Fields(`ClusterName FairShareDampeningFactor MinJobAge NodeHostname PriorityParameters PrioritySiteFactorParameters
	PrologEpilogTimeout PropagatePrioProcess ResumeTimeout SchedulerTimeSlice SlurmSchedLogFile SlurmSchedLogLevel StateSaveLocation UnkillableStepTimeout CALCULATE_RUNNING
	bf_continue bf_yield_interval bf_yield_sleep max_rpc_cnt no_backup_scheduling no_env_cache nohold_on_prolog_fail step_retry_count step_retry_time`)

// samples gives values to the keys on which the number 7 has no effect.
var samples = map[string]string{
	"DependencyParameters": "kill_invalid_depend", "EnforcePartLimits": "ALL", "JobRequeue": "0", "PriorityFavorSmall": "YES",
	"SchedulerParameters": "bf_licenses", "PriorityFlags": "NO_FAIR_TREE", "Gres": "gpu:1", "State": "DOWN", "Default": "YES",
}

// Each key must change the scenario, be refused or be warned of by name. Only one that is listed as harmless may do none of these.
func TestEveryKeyOfTheManual(t *testing.T) {
	const (
		cluster   = "ClusterName=c\nPriorityType=priority/multifactor\nPreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
		node      = "NodeName=m\nNodeName=n RealMemory=64"
		partition = "\nPartitionName=p Nodes=n"
	)
	usual, err := convert(cluster+node+partition, qosList)
	if err != nil {
		t.Fatal(err)
	}
	walked := 0
	for _, e := range readManual(t) {
		pair := e.key + "=" + cmp.Or(samples[e.key], "7")
		conf, known := cluster+pair+"\n"+node+partition, controllerKeys
		switch place := e.heading + "/" + e.parent; place {
		case "PARAMETERS/":
		case "PARAMETERS/SchedulerParameters":
			conf, known = cluster+e.parent+"="+pair+"\n"+node+partition, parameterKeys
		case "PARAMETERS/PriorityFlags":
			conf, known = cluster+e.parent+"="+e.key+"\n"+node+partition, priorityFlags
		case "NODE CONFIGURATION/":
			conf, known = cluster+node+" "+pair+partition, nodeKeys
		case "PARTITION CONFIGURATION/":
			conf, known = cluster+node+partition+" "+pair, partitionKeys
		default:
			continue
		}
		walked++
		got, err := convert(conf, qosList)
		if err != nil {
			if !strings.Contains(err.Error(), e.key) && e.key != "NodeName" {
				t.Errorf("%s: %v", pair, err)
			}
			continue
		}
		isWarned := strings.Contains(strings.Join(got.Warnings, " "), e.key)
		got.Warnings = usual.Warnings
		switch {
		case isWarned || !reflect.DeepEqual(got, usual) || slices.Contains(idleKeys, e.key):
		case !known.harmless().MatchString(e.key):
			t.Errorf("%s is taken as modelled, and changes nothing", pair)
		case aboutScheduling.MatchString(e.text):
			t.Errorf("%s is passed over in silence, though the manual speaks of %q", e.key, aboutScheduling.FindString(e.text))
		}
	}
	if walked < 300 {
		t.Errorf("only %d keys were found in the manual", walked)
	}
}
