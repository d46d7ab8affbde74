package slurm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

// A number is a number, bare before Slurm 23.02 and wrapped since. It may be unset.
type number struct {
	Set, Infinite bool
	Number        float64
}

// unset and all above it are how Slurm writes "no value" and "infinite".
const unset = 0xfffffffe

func (v *number) UnmarshalJSON(text []byte) error {
	type wrapped number
	var err error
	switch text[0] {
	case '{':
		err = json.Unmarshal(text, (*wrapped)(v))
	case 'n':
	default:
		v.Set, err = true, json.Unmarshal(text, &v.Number)
	}
	if v.Infinite || v.Number < 0 || v.Number >= unset || !v.Set {
		*v = number{}
	}
	return err
}

func (v number) stamp() sim.Stamp {
	return sim.Stamp{At: units.FromSeconds(v.Number), Known: v.Number > 0}
}

func (v number) String() string { return strconv.FormatFloat(v.Number, 'f', 0, 64) }

// A stateList is a word, and from Slurm 23.11 a list that starts with it.
type stateList string

func (s *stateList) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(s))
	}
	var words []string
	err := json.Unmarshal(text, &words)
	*s = stateList(strings.Join(words, ","))
	return err
}

// An entry is what sacct --json and squeue --json both tell, each in its own way.
type entry struct {
	ID                                             number `json:"job_id"`
	Account, Partition, QOS, Cluster, User, Nodes  string
	Priority                                       number
	arrayID, task, hetID, hetOffset                number
	submit, eligible, start, end, suspended, limit number
	tasks, reservation                             string
	state                                          stateList
	status                                         standing
	demand                                         *request.Demand
}

type tresEntries []struct {
	Type, Name string
	Count      int64
}

func (entries tresEntries) String() string {
	var list []string
	for _, e := range entries {
		if e.Count > 0 {
			list = append(list, fmt.Sprintf("%s=%d", strings.TrimSuffix(e.Type+"/"+e.Name, "/"), e.Count))
		}
	}
	return strings.Join(list, ",")
}

// ReadSacctJSON reads one job of sacct --json.
func (r *Reader) ReadSacctJSON(f *trace.File, it *stream.Item) error {
	var from struct {
		entry
		Array struct {
			ID     number `json:"job_id"`
			TaskID number `json:"task_id"`
			Task   string
		}
		Het struct {
			ID     number `json:"job_id"`
			Offset number `json:"job_offset"`
		}
		Time                        struct{ Submission, Eligible, Start, End, Suspended, Limit number }
		State                       struct{ Current stateList }
		Name, Constraints, Licenses string
		SubmitLine                  string `json:"submit_line"`
		Segment                     number `json:"segment_size"`
		Reservation                 struct {
			ID   number
			Name stream.Text // 0 before Slurm 23.02
		}
		TRES struct{ Allocated, Requested tresEntries }
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.Holds("sacct JSON", "sacct -a -D --json -S now-30days -E now")
	e, t := &from.entry, &from.Time
	e.arrayID, e.task, e.tasks, e.hetID, e.hetOffset = from.Array.ID, from.Array.TaskID, from.Array.Task, from.Het.ID, from.Het.Offset
	e.submit, e.eligible, e.start, e.end, e.suspended, e.limit = t.Submission, t.Eligible, t.Start, t.End, t.Suspended, t.Limit
	e.status.ineligible = !t.Eligible.stamp().Known
	if name := string(from.Reservation.Name); isSet(name) {
		e.reservation = name
	}
	e.status.setAll(map[option]string{
		jobName: from.Name, submitLine: from.SubmitLine, segment: from.Segment.String(), reservationID: from.Reservation.ID.String(),
	})
	e.state, e.demand = from.State.Current, request.NewDemand()
	if len(from.TRES.Allocated) == 0 && e.start == e.end {
		e.start = number{}
	}
	if err := cmp.Or(e.ask(from.Constraints, from.Licenses), tres.Add(e.demand, from.TRES.Allocated.String(), from.TRES.Requested.String(), "")); err != nil {
		return err
	}
	return r.addEntry(f.At(it.Line), e)
}

// ReadSqueueJSON reads one job of squeue --json.
func (r *Reader) ReadSqueueJSON(f *trace.File, it *stream.Item) error {
	var from struct {
		entry
		Dependency string
		Reason     string    `json:"state_reason"`
		UserName   string    `json:"user_name"`
		State      stateList `json:"job_state"`
		ArrayID    number    `json:"array_job_id"`
		TaskID     number    `json:"array_task_id"`
		Tasks      string    `json:"array_task_string"`
		HetID      number    `json:"het_job_id"`
		HetOffset  number    `json:"het_job_offset"`
		Submit     number    `json:"submit_time"`
		Eligible   number    `json:"eligible_time"`
		Start      number    `json:"start_time"`
		End        number    `json:"end_time"`
		Limit      number    `json:"time_limit"`
		Held       string    `json:"tres_alloc_str"`
		Asked      string    `json:"tres_req_str"`
		PerNode    string    `json:"tres_per_node"`
		LookedAt   number    `json:"last_sched_evaluation"`
		Throttle   number    `json:"array_max_tasks"`
		squeueOptions
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.Holds("squeue JSON", "")
	e := &from.entry
	e.arrayID, e.task, e.tasks, e.hetID, e.hetOffset = from.ArrayID, from.TaskID, from.Tasks, from.HetID, from.HetOffset
	e.submit, e.eligible, e.start, e.end, e.limit = from.Submit, from.Eligible, from.Start, from.End, from.Limit
	if from.Throttle.Number > 0 && e.tasks != "" && !strings.Contains(e.tasks, "%") {
		e.tasks = taskList(e.tasks) + "%" + from.Throttle.String()
	}
	e.User, e.state, e.reservation, e.demand = from.UserName, from.State, from.Reservation, request.NewDemand()
	e.status = standing{reason: from.Reason, dependency: from.Dependency, live: true, noPriority: e.Priority.Set && e.Priority.Number == 0}
	from.into(&e.status.options, f)
	f.Saw(from.LookedAt.stamp())
	if r.lastUpdateOf != f {
		r.lastUpdateOf = f
		f.Saw(lastUpdate(f.Head))
	}
	if err := cmp.Or(e.ask(from.Features, from.Licenses), tres.Add(e.demand, from.Held, from.Asked, from.PerNode)); err != nil {
		return err
	}
	return r.addEntry(f.At(it.Line), e)
}

// squeueOptions is what only squeue --json tells of a job.
type squeueOptions struct {
	Name, Features, Licenses, Prefer string
	Reservation                      string `json:"resv_name"`
	PerJob                           string `json:"tres_per_job"`
	PerTask                          string `json:"tres_per_task"`
	PerSocket                        string `json:"tres_per_socket"`
	TaskCount                        number `json:"tasks"`
	Sockets                          number `json:"sockets_per_node"`
	Switches                         number `json:"required_switches"`
	OldSwitches                      number `json:"minimum_switches"`
	SwitchWait                       number `json:"maximum_switch_wait_time"`
	Segment                          number `json:"segment_size"`
	Required                         string `json:"required_nodes"`
	Excluded                         string `json:"excluded_nodes"`
	TimeMin                          number `json:"time_minimum"`
	Deadline                         number
	Contiguous                       bool
	Shared                           stateList
}

func (from *squeueOptions) into(o *options, f *trace.File) {
	// "none" is --exclusive.
	sharing := strings.Replace(string(from.Shared), "none", "no", 1)
	o.setAll(map[option]string{
		jobName: from.Name, perJob: from.PerJob, perTask: from.PerTask, perSocket: from.PerSocket, tasks: from.TaskCount.String(),
		socketsPerNode: from.Sockets.String(), switches: cmp.Or(from.Switches, from.OldSwitches).String(), segment: from.Segment.String(), overSubscribe: sharing,
	})
	if from.SwitchWait.Number > 0 {
		o.set(switchWait, fmt.Sprintf("%.0f:%.0f", math.Floor(from.SwitchWait.Number/60), math.Mod(from.SwitchWait.Number, 60)))
	}
	for _, pair := range [][2]string{
		{"required_nodes", from.Required}, {"excluded_nodes", from.Excluded}, {"prefer", from.Prefer}, {"deadline", from.Deadline.String()},
		{"time_minimum", from.TimeMin.String()}, {"contiguous", strconv.FormatBool(from.Contiguous)},
	} {
		warnIfSet(f, pair[0], pair[1])
	}
}

var lastUpdateKey = regexp.MustCompile(`"last_update"\s*:\s*(?:\{[^}]*"number"\s*:\s*)?([0-9]{1,10})`)

// lastUpdate returns the time of a snapshot, if the head of its file has it.
func lastUpdate(head []byte) sim.Stamp {
	match := lastUpdateKey.FindSubmatch(head)
	if match == nil {
		return sim.Stamp{}
	}
	seconds, _ := strconv.ParseFloat(string(match[1]), 64) // digits
	return number{Number: seconds}.stamp()
}

func (e *entry) ask(features, licenses string) (err error) {
	licenses, _, _ = strings.Cut(licenses, "|")
	e.demand.Set.Features = features
	e.demand.Whole.Licenses, err = request.Licenses(licenses)
	return err
}

// name returns the id as sacct prints it.
func (e *entry) name() string {
	switch {
	case e.arrayID.Number > 0 && e.task.Set:
		return e.arrayID.String() + "_" + e.task.String()
	case e.arrayID.Number > 0 && e.tasks != "":
		return e.arrayID.String() + "_[" + taskList(e.tasks) + "]"
	case e.hetID.Number > 0 && e.hetOffset.Set:
		return e.hetID.String() + "+" + e.hetOffset.String()
	}
	return e.ID.String()
}

// taskList turns a bit mask of array tasks, such as 0x1E, into a list.
func taskList(tasks string) string {
	hex, isMask := strings.CutPrefix(tasks, "0x")
	mask, ok := new(big.Int).SetString(hex[:min(len(hex), maxArrayTasks/4)], 16)
	if !isMask || !ok {
		return tasks
	}
	var list []string
	for i := range mask.BitLen() {
		if mask.Bit(i) == 1 {
			list = append(list, strconv.Itoa(i))
		}
	}
	return strings.Join(list, ",")
}

func (r *Reader) addEntry(at trace.Place, e *entry) error {
	f := at.File
	f.Dated, f.Parser.Zoned = true, true
	if !e.submit.stamp().Known {
		f.Skip(trace.NoSubmit, 1)
		return nil
	}
	state := trace.StateWord(string(e.state))
	job := sim.Job{
		ID: e.name(), Submit: e.submit.stamp().At, Duration: trace.Unknown, Limit: units.Minute.Scale(e.limit.Number),
		Owner:   r.trace.Owner(sim.Owner{Queue: strings.ReplaceAll(e.Partition, ",", "|"), User: e.User, Account: e.Account, QOS: e.QOS, Reservation: e.reservation}),
		Details: r.trace.Keep(&sim.Details{Recorded: sim.Recorded{Start: e.start.stamp(), End: e.end.stamp(), Outcome: trace.Outcomes[state], NodeList: e.Nodes}}),
	}
	// The end of a running job is only the latest that its limit allows.
	if job.Details.Recorded.Outcome != sim.Running && e.start.Number > 0 && e.end.Number >= e.start.Number {
		job.Duration = units.FromSeconds(max(e.end.Number-e.start.Number-e.suspended.Number, 0))
	}
	if e.Priority.Number <= math.MaxInt32 {
		job.Priority = int32(e.Priority.Number)
	}
	if eligible := e.eligible.stamp().At; eligible > job.Submit {
		job.Details.Eligible = eligible
	}
	var err error
	if job.Shape, err = r.trace.ShapeFor(e.demand); err != nil {
		return err
	}
	e.status.state, e.status.cluster = state, e.Cluster
	return r.addRun(&job, at, &e.status)
}
