package slurm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

// An option is a value of a listing for which the job CSV has no column of the same form.
type option int

const (
	jobName option = iota
	reservationID
	submitLine
	overSubscribe
	switches
	switchWait
	segment
	perJob
	perTask
	perSocket
	tasks
	socketsPerNode
	optionCount
)

// optionNames gives what sacct, squeue and scontrol call each, as cell.Normal writes it.
var optionNames = [optionCount]string{
	jobName: "jobname name", reservationID: "reservationid", submitLine: "submitline", overSubscribe: "oversubscribe",
	switches: "reqswitch switches", switchWait: "wait4switch", segment: "segmentsize",
	perJob: "tresperjob", perTask: "trespertask", perSocket: "trespersocket", tasks: "numtasks tasks", socketsPerNode: "socksnode socketspernode",
}

// unmodelled lists likewise what can change the schedule, and is only warned of.
var unmodelled = strings.Fields("reqnodelist reqnodes excnodelist excnodes contiguous deadline timemin prefer burstbuffer mcslabel")

// options holds the texts of one job's options.
type options [optionCount]string

// notGiven lists the ways in which Slurm says that an option was not given.
var notGiven = []string{"", "(null)", "n/a", "none", "unknown", "0", "0:00", "*", "false"}

func isSet(text string) bool {
	return !slices.ContainsFunc(notGiven, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

func (o *options) set(which option, text string) {
	if isSet(text) {
		o[which] = text
	}
}

func (o *options) setAll(texts map[option]string) {
	for which, text := range texts {
		o.set(which, text)
	}
}

func warnIfSet(f *trace.File, name, text string) {
	if isSet(text) {
		f.Warnf("some jobs have %s, which can change the schedule but is not modelled", name)
	}
}

var (
	switchesOption = regexp.MustCompile(`\s--switch(?:es)?[= ]([0-9]+(?:@[-0-9:]+)?)`)
	segmentOption  = regexp.MustCompile(`\s--segment[= ]([0-9]+)`)
	slurmTime      = regexp.MustCompile(`^(?:([0-9]{1,6})-)?([0-9]{1,6})(?::([0-9]{1,6}))?(?::([0-9]{1,6}))?$`)
)

// readSubmitLine takes the options that no column of sacct holds.
func (o *options) readSubmitLine() {
	for which, pattern := range map[option]*regexp.Regexp{switches: switchesOption, segment: segmentOption} {
		if match := pattern.FindStringSubmatch(o[submitLine]); match != nil {
			o[which] = cmp.Or(o[which], match[1])
		}
	}
}

// parseTime reads minutes, minutes:seconds, hours:minutes:seconds or days-hours[:minutes[:seconds]].
func parseTime(text string) (sim.Time, bool) {
	parts := slurmTime.FindStringSubmatch(text)
	if parts == nil {
		return 0, text == ""
	}
	sizes := []sim.Time{units.Day, units.Hour, units.Minute, units.Second}
	if parts[1] == "" && parts[4] == "" {
		sizes = []sim.Time{0, units.Minute, units.Second, 0}
	}
	var total sim.Time
	for i, size := range sizes {
		n, _ := strconv.Atoi(parts[i+1]) // digits, or absent
		total += sim.Time(n) * size
	}
	return total, true
}

// amend returns a job's shape with what its options add.
func (o *options) amend(f *trace.File, shape *sim.Shape) (*sim.Shape, error) {
	if strings.Contains(o[submitLine], " --s") {
		o.readSubmitLine()
	}
	sharing := strings.ToLower(o[overSubscribe])
	if slices.Contains([]string{"user", "mcs", "topo"}, sharing) {
		f.Warnf("--exclusive=%s is not modelled; such a job shares its nodes", sharing)
	}
	hasNoGPUs := cmp.Or(o[perJob], o[perTask], o[perSocket]) != "" && shape.GPUs() == 0
	if sharing != "no" && o[switches] == "" && o[segment] == "" && !hasNoGPUs {
		return shape, nil
	}
	whole := *shape
	count, wait, _ := strings.Cut(o[switches], "@")
	n, errCount := tres.Count(cmp.Or(count, "0"))
	size, errSize := tres.Count(cmp.Or(o[segment], "0"))
	var isTime bool
	whole.SwitchWait, isTime = parseTime(cmp.Or(wait, o[switchWait]))
	if errCount != nil || errSize != nil || !isTime {
		return nil, fmt.Errorf("the switches %.40q or the segment size %.40q cannot be read; export it again", o[switches], o[segment])
	}
	whole.Switches, whole.Segment = int(min(n, request.MaxPods)), int(min(size, request.MaxPods))
	sets := shape.Sets()
	for i := range sets {
		sets[i].Exclusive = sets[i].Exclusive || sharing == "no"
	}
	if !hasNoGPUs {
		return f.Trace.ShapeLike(&whole, sets...)
	}
	d := request.NewDemand()
	d.Whole, d.Set, d.Pods = whole, sets[0], int64(shape.Pods)
	for _, r := range shape.Requests {
		d.Each[r.Resource] = r.Amount
	}
	if err := o.addGPUs(d); err != nil {
		return nil, err
	}
	return f.Trace.ShapeFor(d)
}

// addGPUs is for a cluster whose totals name no GPUs, as AccountingStorageTRES does not.
func (o *options) addGPUs(d *request.Demand) error {
	count := func(which option, absent int64) int64 {
		n, _ := tres.Count(o[which]) // 0 if it is not known
		return cmp.Or(n, absent)
	}
	return cmp.Or(
		tres.AddGPUs(d, o[perJob], 1), tres.AddGPUs(d, o[perTask], count(tasks, d.Pods)),
		tres.AddGPUs(d, o[perSocket], count(socketsPerNode, 1)*d.Pods),
	)
}
