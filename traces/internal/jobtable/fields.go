// Package jobtable reads and writes tables of jobs. The header settles the dialect
// (job CSV, sacct, a public trace) and each column's field; a Parser then makes a job of each row.
package jobtable

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// fields has a row for each job CSV column, in the order that they are written.
var fields = []spec{
	{},
	{"id job_id job job_unique_id job_id_raw job_number name job_name", asText, inJob, nil},
	{"submit submit_time submitted submitted_time submitted_at submit_date submission submission_time time_submit " +
		"arrival arrival_time created_at creation_time creation_timestamp queued_at timestamp time", asInstant, inJob, nil},
	{"duration elapsed_raw elapsed elapsed_time runtime run_duration execution_time exec_time service_time", asLength, inJob, nil},

	{"pods num_pods replicas nodes nnodes num_nodes node_num node_count alloc_nodes req_nodes", asCount, inShape, nil},
	{"gpu nvidia.com/gpu gpus_per_pod gpu_per_pod gpus_per_node gpu_per_node", asAmount, inShape, nil},
	{"cpu cpus_per_pod cpu_per_pod cpus_per_node", asAmount, inShape, nil},
	{"memory mem mem_per_pod memory_per_pod mem_per_node memory_per_node", asAmount, inShape, nil},
	{"total_gpu total_gpus gpus num_gpus num_gpu gpu_num gpu_count n_gpus n_gpu number_of_gpus gres/gpu requested_gpus gpus_requested req_gpus gpu_request", asAmount, inShape, nil},
	{"total_cpus cpus num_cpus num_cpu cpu_num cpu_count n_cpus alloc_cpus req_cpus", asAmount, inShape, nil},
	{"total_memory total_mem", asAmount, inShape, nil},
	{"gpu_share", asAmount, inShape, nil},
	{"/", asAmount, inShape, nil}, // a column that is named for its resource
	{"alloc_tres tres_alloc tres", asText, inShape, nil},
	{"req_tres tres_req", asText, inShape, nil},
	{"gres tres_per_node", asText, inShape, nil},
	{"gpu_type gpu_model gpu_spec chip_type", asText, inShape, func(j *sim.Job) any { return &j.Shape.GPUType }},
	{"constraint", asText, inShape, func(j *sim.Job) any { return &j.Shape.Features }},
	{"exclusive", asText, inShape, func(j *sim.Job) any { return flagCell{&j.Shape.Exclusive} }},
	{"switches", asText, inShape, func(j *sim.Job) any { return switchesCell{j.Shape} }},
	{"segment_size", asCount, inShape, func(j *sim.Job) any { return &j.Shape.Segment }},
	{"licenses licences", asText, inShape, func(j *sim.Job) any { return licensesCell{j.Shape} }},
	{"topology", asText, inShape, func(j *sim.Job) any { return topologyCell{j.Shape, false} }},
	{"slice", asText, inShape, func(j *sim.Job) any { return topologyCell{j.Shape, true} }},
	{"min_pods", asCount, inShape, func(j *sim.Job) any { return &j.Shape.MinPods }},
	{"leader", asText, inShape, nil},
	{"constraints", asText, inShape, nil},
	{"pod_sets", asText, inShape, nil},

	{"queue queue_name partition vc virtual_cluster tenant", asText, inOwner, func(j *sim.Job) any { return &j.Owner.Queue }},
	{"user user_name user_id owner", asText, inOwner, func(j *sim.Job) any { return &j.Owner.User }},
	{"account account_id project", asText, inOwner, func(j *sim.Job) any { return &j.Owner.Account }},
	{"qos", asText, inOwner, func(j *sim.Job) any { return &j.Owner.QOS }},
	{"namespace", asText, inOwner, func(j *sim.Job) any { return &j.Owner.Namespace }},
	{"priority_class", asText, inOwner, func(j *sim.Job) any { return &j.Owner.PriorityClass }},
	{"reservation req_reservation", asText, inOwner, func(j *sim.Job) any { return &j.Owner.Reservation }},

	{"priority prio", asCount, inJob, func(j *sim.Job) any { return &j.Priority }},
	{"limit timelimit timelimit_raw:min walltime_limit requested_time req_time timeout", asLength, inJob, func(j *sim.Job) any { return &j.Limit }},
	{"fails", asCount, inJob, func(j *sim.Job) any { return &j.Fails }},

	{"cancel cancel_time cancelled_at", asInstant, inDetails, func(j *sim.Job) any { return &j.More().Cancel }},
	{"eligible eligible_time time_eligible", asInstant, inDetails, func(j *sim.Job) any { return &j.More().Eligible }},
	{"after depends_on", asText, inDetails, func(j *sim.Job) any { return afterCell{j.More(), false} }},
	{"after_ok", asText, inDetails, func(j *sim.Job) any { return afterCell{j.More(), true} }},
	{"singleton", asText, inDetails, func(j *sim.Job) any { return &j.More().Singleton }},
	{"array", asText, inDetails, func(j *sim.Job) any { return arrayCell{j.More()} }},
	{"workflow", asText, inDetails, func(j *sim.Job) any { return stepCell{j.More(), stepWorkflow} }},
	{"lock_holder", asText, inDetails, func(j *sim.Job) any { return stepCell{j.More(), stepHolder} }},
	{"workflow_caps", asText, inDetails, func(j *sim.Job) any { return stepCell{j.More(), stepCaps} }},
	{"locks", asText, inDetails, func(j *sim.Job) any { return &j.More().Locks }},
	{"container_start", asLength, inDetails, func(j *sim.Job) any { return &j.More().Container }},
	{"hold", asLength, inDetails, func(j *sim.Job) any { return &j.More().Hold }},
	{"checkpoint", asLength, inDetails, func(j *sim.Job) any { return &j.More().Checkpoint }},
	{"sla_waiting_time", asLength, inDetails, func(j *sim.Job) any { return &j.More().SLA }},
	{"max_restarts", asCount, inDetails, func(j *sim.Job) any { return &j.More().MaxRestarts }},
	{"keeps_age", asText, inDetails, func(j *sim.Job) any { return flagCell{&j.More().KeepsAge} }},
	{"not_preemptable", asText, inDetails, func(j *sim.Job) any { return flagCell{&j.More().Protected} }},

	{"pod_created", asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Created }},
	{"admitted admitted_at", asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Admitted }},
	{"container_started", asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.ContainerStarted }},
	{"first_start", asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.FirstStart }},
	{"start start_time started started_at start_date time_start scheduled_time", asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Start }},
	{"end end_time ended ended_at end_date time_end finish finished finish_time finished_at completed_at completion_time deletion_time",
		asInstant, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.End }},
	{"outcome state status job_state final_status pod_phase phase", asText, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Outcome }},
	{"preemptions", asCount, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Preemptions }},
	{"flavor", asText, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.Flavor }},
	{"node_list", asText, inRecorded, func(j *sim.Job) any { return &j.More().Recorded.NodeList }},
	{"wait wait_time queue_time", asLength, inRecorded, nil},

	{"cluster", asText, slurmOnly, nil},
	{"dependency", asText, slurmOnly, nil},
	{"reason", asText, slurmOnly, nil},
}

// A spec says how a field is named, parsed and kept.
type spec struct {
	// names holds the job CSV column, then its other names, best first. A name
	// whose values are not in the usual unit ends in its own, as in ":min".
	names string
	kind  kind
	part  part
	// in points at the value in a job, which store reads and appendValue writes.
	// It is nil for a field that has rules of its own.
	in func(*sim.Job) any
}

// A kind says how a cell is parsed.
type kind uint8

const (
	asText kind = iota
	asInstant
	asLength
	asCount
	asAmount
)

// A part is the part of a job that a field belongs to. Equal jobs share their shape and their owner.
type part uint8

const (
	inJob part = iota
	inShape
	inOwner
	inDetails
	inRecorded
	slurmOnly
)

// A Field is the meaning of a column: an index into fields.
type Field uint8

const noField Field = 0

// The fields that readers have rules for.
var (
	ID          = Named("id")
	Submit      = Named("submit")
	Duration    = Named("duration")
	Limit       = Named("limit")
	Priority    = Named("priority")
	Eligible    = Named("eligible")
	Start       = Named("start")
	End         = Named("end")
	Wait        = Named("wait")
	Outcome     = Named("outcome")
	Pods        = Named("pods")
	GPU         = Named("gpu")
	GPUShare    = Named("gpu_share")
	Memory      = Named("memory")
	Resource    = Named("/")
	TotalGPU    = Named("total_gpu")
	TotalMemory = Named("total_memory")
	AllocTRES   = Named("alloc_tres")
	ReqTRES     = Named("req_tres")
	GRES        = Named("gres")
	Constraints = Named("constraints")
	Leader      = Named("leader")
	PodSets     = Named("pod_sets")
	Queue       = Named("queue")
	User        = Named("user")
)

// Named returns the field of a job CSV column. It panics if there is none.
func Named(column string) Field {
	for i := range fields {
		if Field(i).String() == column {
			return Field(i)
		}
	}
	panic("jobtable: no column " + column)
}

func (f Field) String() string {
	name, _, _ := strings.Cut(fields[f].names, " ")
	return name
}

func (f Field) is(k kind) bool { return fields[f].kind == k }

// IsOwner reports whether the field says whose the job is.
func (f Field) IsOwner() bool { return fields[f].part == inOwner }

// perPod returns the field for each pod of a field that counts a job's total.
func (f Field) perPod() Field {
	if f >= TotalGPU && f <= TotalMemory {
		return f - TotalGPU + GPU
	}
	return f
}

// IsShape reports whether the field says what the job asks for.
func (f Field) IsShape() bool { return fields[f].part == inShape }
