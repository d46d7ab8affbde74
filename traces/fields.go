package traces

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// A field is the meaning of a column.
type field uint8

// The order matters: isInstant, isShape and their like each test for a range.
const (
	noField field = iota
	fieldID
	fieldPriority
	fieldFails
	fieldPreemptions

	fieldSubmit
	fieldCancel
	fieldEligible
	fieldCreated
	fieldAdmitted
	fieldContainerStarted
	fieldFirstStart
	fieldStart
	fieldEnd

	fieldDuration
	fieldLimit
	fieldHold
	fieldContainer
	fieldWait

	fieldPods
	fieldGPU
	fieldCPU
	fieldMemory
	fieldTotalGPU
	fieldTotalCPU
	fieldTotalMemory
	fieldGPUShare
	fieldResource
	fieldGPUType
	fieldAllocTRES
	fieldReqTRES
	fieldGRES
	fieldConstraints
	fieldPodSets

	fieldQueue
	fieldUser
	fieldAccount
	fieldQOS
	fieldNamespace
	fieldPriorityClass

	fieldAfter
	fieldLocks
	fieldOutcome
	fieldFlavor
	fieldCluster
	fieldDependency
	fieldReason
	fieldCount
)

func (f field) isInstant() bool  { return f >= fieldSubmit && f <= fieldEnd }
func (f field) isLength() bool   { return f >= fieldDuration && f <= fieldWait }
func (f field) isQuantity() bool { return f >= fieldGPU && f <= fieldResource }
func (f field) isShape() bool    { return f >= fieldPods && f <= fieldPodSets }
func (f field) isOwner() bool    { return f >= fieldQueue && f <= fieldPriorityClass }

// fieldNames gives each field's job CSV column, then its other names, best first.
// A name whose values are not in the usual unit ends in its own, as in ":min".
var fieldNames = [fieldCount]string{
	fieldID:          "id job_id job job_unique_id job_id_raw job_number name job_name",
	fieldPriority:    "priority prio",
	fieldFails:       "fails",
	fieldPreemptions: "preemptions",

	fieldSubmit: "submit submit_time submitted submitted_time submitted_at submit_date submission submission_time time_submit " +
		"arrival arrival_time created_at creation_time creation_timestamp queued_at timestamp time",
	fieldCancel:           "cancel cancel_time cancelled_at",
	fieldEligible:         "eligible eligible_time time_eligible",
	fieldCreated:          "pod_created",
	fieldAdmitted:         "admitted admitted_at",
	fieldContainerStarted: "container_started",
	fieldFirstStart:       "first_start",
	fieldStart:            "start start_time started started_at start_date time_start scheduled_time",
	fieldEnd:              "end end_time ended ended_at end_date time_end finish finished finish_time finished_at completed_at completion_time deletion_time",

	fieldDuration:  "duration elapsed_raw elapsed elapsed_time runtime run_duration execution_time exec_time service_time",
	fieldLimit:     "limit timelimit timelimit_raw:min walltime_limit requested_time req_time timeout",
	fieldHold:      "hold",
	fieldContainer: "container_start",
	fieldWait:      "wait wait_time queue_time",

	fieldPods:        "pods num_pods replicas nodes nnodes num_nodes node_num node_count alloc_nodes req_nodes",
	fieldGPU:         "gpu nvidia.com/gpu gpus_per_pod gpu_per_pod gpus_per_node gpu_per_node",
	fieldCPU:         "cpu cpus_per_pod cpu_per_pod cpus_per_node",
	fieldMemory:      "memory mem mem_per_pod memory_per_pod mem_per_node memory_per_node",
	fieldTotalGPU:    "total_gpu total_gpus gpus num_gpus num_gpu gpu_num gpu_count n_gpus n_gpu number_of_gpus gres/gpu requested_gpus gpus_requested req_gpus gpu_request",
	fieldTotalCPU:    "total_cpus cpus num_cpus num_cpu cpu_num cpu_count n_cpus alloc_cpus req_cpus",
	fieldTotalMemory: "total_memory total_mem",
	fieldGPUShare:    "gpu_share",
	fieldGPUType:     "gpu_type gpu_model gpu_spec chip_type",
	fieldAllocTRES:   "alloc_tres tres_alloc tres",
	fieldReqTRES:     "req_tres tres_req",
	fieldGRES:        "gres tres_per_node",
	fieldConstraints: "constraints",
	fieldPodSets:     "pod_sets",

	fieldQueue:         "queue queue_name partition vc virtual_cluster tenant",
	fieldUser:          "user user_name user_id owner",
	fieldAccount:       "account account_id project",
	fieldQOS:           "qos",
	fieldNamespace:     "namespace",
	fieldPriorityClass: "priority_class",

	fieldAfter:   "after depends_on",
	fieldLocks:   "locks",
	fieldOutcome: "outcome state status job_state final_status pod_phase phase",
	fieldFlavor:  "flavor",
}

func (f field) String() string {
	name, _, _ := strings.Cut(fieldNames[f], " ")
	return name
}

// A meaning is what a column's name says. Of two columns for one field, the lower rank is read.
type meaning struct {
	field field
	unit  string
	rank  int
}

// A vocabulary gives the meanings of names, as normalName writes them.
type vocabulary map[string]meaning

var commonNames = newVocabulary(fieldNames)

func newVocabulary(names [fieldCount]string) vocabulary {
	v := vocabulary{}
	for f, list := range names {
		for rank, entry := range strings.Fields(list) {
			name, unit, _ := strings.Cut(entry, ":")
			v[normalName(name)] = meaning{field(f), unit, rank}
		}
	}
	return v
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(width.Fold.String(name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// normalName makes "Job ID", "job_id" and "JobID" one name.
func normalName(name string) string { return strings.Join(nameWords(name), "") }

// lookUp also understands a unit at the end, as in "duration (min)" or "memory_mib".
func (v vocabulary) lookUp(name string) (meaning, bool) {
	words := nameWords(name)
	if m, known := v[strings.Join(words, "")]; known || len(words) < 2 {
		return m, known
	}
	unit := words[len(words)-1]
	m, known := v[strings.Join(words[:len(words)-1], "")]
	if unit == "utc" && m.field.isInstant() {
		unit = ""
	}
	if !known || !unitFits(m.field, unit) {
		return meaning{}, false
	}
	return meaning{m.field, unit, m.rank}, true
}

var sizeUnits = map[string]float64{
	"": 1, "milli": 1e-3, "cores": 1, "b": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// timeUnit returns 0 for what is no unit of time.
func timeUnit(name string) sim.Time {
	switch name {
	case "":
		return units.Second
	case "excel":
		return cell.Spreadsheet
	case "millis", "milliseconds":
		return units.Millisecond
	case "micros", "microseconds":
		return units.Microsecond
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) || name[0] == 'e' {
		return 0
	}
	unit, _ := units.ParseTime("1" + name) // 0 on error
	return unit
}

func unitFits(f field, unit string) bool {
	switch {
	case f.isInstant():
		return timeUnit(unit) != 0
	case f.isLength():
		return timeUnit(unit) > 0
	case f == fieldMemory || f == fieldTotalMemory || f == fieldResource:
		return sizeUnits[unit] > 0
	case f.isQuantity():
		return unit == "" || unit == "milli" || unit == "cores"
	}
	return unit == ""
}

// resourceNamed returns the resource that a column is named for, or "".
func resourceNamed(name string) string {
	domain, _, qualified := strings.Cut(name, "/")
	if strings.Contains(domain, ".") && !strings.Contains(domain, " ") {
		name = strings.Join(strings.Fields(name), "-")
	}
	switch lower := strings.ToLower(name); {
	case lower == "ephemeral-storage":
		return lower
	case strings.HasPrefix(name, "hugepages-"):
		return name
	case !qualified || strings.ContainsAny(name, " ,;|\t\"()"):
		return ""
	case domain != strings.ToLower(domain):
		return lower // a domain has no capitals, so the header's case was changed
	}
	return name
}

// perPod returns the field for each pod of a field that counts a job's total.
func (f field) perPod() field {
	if f >= fieldTotalGPU && f <= fieldTotalMemory {
		return f - fieldTotalGPU + fieldGPU
	}
	return f
}
