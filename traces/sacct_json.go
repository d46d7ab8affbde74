package traces

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A slurmValue is a number, bare before Slurm 23.02 and wrapped since. It may be unset.
type slurmValue struct {
	Set, Infinite bool
	Number        float64
}

// slurmUnset and all above it are how Slurm writes "no value" and "infinite".
const slurmUnset = 0xfffffffe

func (v *slurmValue) UnmarshalJSON(text []byte) error {
	type wrapped slurmValue
	var err error
	switch text[0] {
	case '{':
		err = json.Unmarshal(text, (*wrapped)(v))
	case 'n':
	default:
		v.Set, err = true, json.Unmarshal(text, &v.Number)
	}
	if v.Infinite || v.Number < 0 || v.Number >= slurmUnset || !v.Set {
		*v = slurmValue{}
	}
	return err
}

func (v slurmValue) stamp() sim.Stamp {
	return sim.Stamp{At: units.FromSeconds(v.Number), Known: v.Number > 0}
}

func (v slurmValue) String() string { return strconv.FormatFloat(v.Number, 'f', 0, 64) }

// A slurmState is a word, and from Slurm 23.11 a list that starts with it.
type slurmState string

func (s *slurmState) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(s))
	}
	var words []string
	err := json.Unmarshal(text, &words)
	*s = slurmState(strings.Join(words, ","))
	return err
}

// A slurmEntry is what sacct --json and squeue --json both tell, each in its own way.
type slurmEntry struct {
	ID                                             slurmValue `json:"job_id"`
	Account, Partition, QOS, Cluster, User         string
	Priority                                       slurmValue
	arrayID, task, hetID, hetOffset                slurmValue
	submit, eligible, start, end, suspended, limit slurmValue
	tasks, dependency                              string
	state                                          slurmState
	held                                           bool
	demand                                         *demand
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

func (r *reader) readSacctJSON(f *input, it *stream.Item) error {
	var from struct {
		slurmEntry
		Array struct {
			ID     slurmValue `json:"job_id"`
			TaskID slurmValue `json:"task_id"`
			Task   string
		}
		Het struct {
			ID     slurmValue `json:"job_id"`
			Offset slurmValue `json:"job_offset"`
		}
		Time  struct{ Submission, Eligible, Start, End, Suspended, Limit slurmValue }
		State struct{ Current slurmState }
		TRES  struct{ Allocated, Requested tresEntries }
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.holds("sacct JSON")
	e, t := &from.slurmEntry, &from.Time
	e.arrayID, e.task, e.tasks, e.hetID, e.hetOffset = from.Array.ID, from.Array.TaskID, from.Array.Task, from.Het.ID, from.Het.Offset
	e.submit, e.eligible, e.start, e.end, e.suspended, e.limit = t.Submission, t.Eligible, t.Start, t.End, t.Suspended, t.Limit
	e.held = !t.Eligible.stamp().Known
	if e.state, e.demand = from.State.Current, newDemand(); len(from.TRES.Allocated) == 0 && e.start == e.end {
		e.start = slurmValue{}
	}
	if err := e.demand.addTRES(from.TRES.Allocated.String(), from.TRES.Requested.String(), ""); err != nil {
		return err
	}
	return r.addEntry(f.at(it.Line), e)
}

func (r *reader) readSqueueJSON(f *input, it *stream.Item) error {
	var from struct {
		slurmEntry
		Dependency string
		Reason     string     `json:"state_reason"`
		UserName   string     `json:"user_name"`
		State      slurmState `json:"job_state"`
		ArrayID    slurmValue `json:"array_job_id"`
		TaskID     slurmValue `json:"array_task_id"`
		Tasks      string     `json:"array_task_string"`
		HetID      slurmValue `json:"het_job_id"`
		HetOffset  slurmValue `json:"het_job_offset"`
		Submit     slurmValue `json:"submit_time"`
		Eligible   slurmValue `json:"eligible_time"`
		Start      slurmValue `json:"start_time"`
		End        slurmValue `json:"end_time"`
		Limit      slurmValue `json:"time_limit"`
		Held       string     `json:"tres_alloc_str"`
		Asked      string     `json:"tres_req_str"`
		PerNode    string     `json:"tres_per_node"`
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.holds("squeue JSON")
	e := &from.slurmEntry
	e.arrayID, e.task, e.tasks, e.hetID, e.hetOffset = from.ArrayID, from.TaskID, from.Tasks, from.HetID, from.HetOffset
	e.submit, e.eligible, e.start, e.end, e.limit = from.Submit, from.Eligible, from.Start, from.End, from.Limit
	e.held = isHold(from.Reason)
	e.User, e.state, e.dependency, e.demand = from.UserName, from.State, from.Dependency, newDemand()
	if err := e.demand.addTRES(from.Held, from.Asked, from.PerNode); err != nil {
		return err
	}
	return r.addEntry(f.at(it.Line), e)
}

// name returns the id as sacct prints it.
func (e *slurmEntry) name() string {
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

func (r *reader) addEntry(at place, e *slurmEntry) error {
	f := r.files[at.file]
	if f.dated, f.parser.Zoned = true, true; !e.submit.stamp().Known {
		f.skip(noSubmit, 1)
		return nil
	}
	state := stateWord(string(e.state))
	partition, _, _ := strings.Cut(e.Partition, ",")
	job := sim.Job{
		ID: e.name(), Submit: e.submit.stamp().At, Duration: unknown, Limit: units.Minute.Scale(e.limit.Number),
		Owner:   r.owner(sim.Owner{Queue: partition, User: e.User, Account: e.Account, QOS: e.QOS}),
		Details: r.keep(&sim.Details{Recorded: sim.Recorded{Start: e.start.stamp(), End: e.end.stamp(), Outcome: outcomeWords[state]}}),
	}
	if e.start.Number > 0 && e.end.Number >= e.start.Number {
		job.Duration = units.FromSeconds(max(e.end.Number-e.start.Number-e.suspended.Number, 0))
	}
	if e.Priority.Number <= math.MaxInt32 {
		job.Priority = int32(e.Priority.Number)
	}
	if eligible := e.eligible.stamp().At; eligible > job.Submit {
		job.Details.Eligible = eligible
	}
	var err error
	if job.Shape, err = r.shapeFor(e.demand); err != nil {
		return err
	}
	return r.addRun(job, at, slurmStatus{state: state, cluster: e.Cluster, dependency: e.dependency, held: e.held})
}
