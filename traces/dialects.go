package traces

import (
	"slices"
	"strings"
)

// A dialect is a kind of table, known by its header.
type dialect struct {
	format string
	// signs lists sets of names. A header that has all of one set is of this dialect.
	signs []string
	// names come before the common ones. Those of noField are left unread.
	names vocabulary
	// recorded is set for exports, of which only jobs that ran to an end on a GPU are usable.
	recorded bool
	// slurm is set for the output of sacct and squeue.
	slurm bool
}

var jobCSV = &dialect{format: "job CSV"}

var slurmDialect = &dialect{
	format: "sacct", slurm: true, recorded: true,
	signs: []string{
		"alloctres", "tresalloc", "reqtres", "trespernode", "allocgres", "jobid alloccpus", "jobid nodelist",
		"jobid nodelistreason", "jobidraw", "jobid nnodes", "jobid exitcode jobname",
	},
	// The names that end in _x are those of the public log of the Graham cluster.
	names: newVocabulary([fieldCount]string{
		noField:          "name job_name uid constraints total_cpu cpu_time user_cpu priority_x",
		fieldDuration:    "elapsed_raw elapsed elapsed_time time time_used",
		fieldLimit:       "timelimit timelimit_raw:min",
		fieldPriority:    "priority priority_long",
		fieldQueue:       "partition partition_id_x",
		fieldOutcome:     "state st",
		fieldAllocTRES:   "alloc_tres tres_alloc alloc_gres",
		fieldReqTRES:     "req_tres tres_req req_gres tres_per_job",
		fieldTotalMemory: "req_mem_total:mib",
		fieldCluster:     "cluster",
		fieldDependency:  "dependency",
		fieldReason:      "reason nodelist_reason",
	}),
}

var dialects = []*dialect{
	slurmDialect,
	{
		format: "Alibaba v2023", recorded: true, signs: []string{"numgpu gpumilli"},
		names: newVocabulary([fieldCount]string{fieldGPU: "num_gpu", fieldGPUShare: "gpu_milli:milli"}),
	},
	{
		// Both call the wait "queue", and Acme's duration may include it.
		format: "Helios", recorded: true, signs: []string{"vc gpunum nodenum submittime starttime endtime"},
		names: newVocabulary([fieldCount]string{noField: "queue duration"}),
	},
	{
		format: "Acme", recorded: true, signs: []string{"gpunum nodenum submittime starttime endtime gputime"},
		names: newVocabulary([fieldCount]string{noField: "queue duration"}),
	},
	{
		// A conversion in microseconds, whose limit is a copy of the duration.
		format: "Helios", signs: []string{"tenant submittime numchips durations walltimelimits finalstatus"},
		names: newVocabulary([fieldCount]string{noField: "walltime_limit_s", fieldSubmit: "submit_time:us", fieldTotalGPU: "num_chips"}),
	},
	{
		format: "Philly", signs: []string{"timestamp duration numgpus gputime cluster"},
		names: newVocabulary([fieldCount]string{fieldQueue: "cluster"}),
	},
}

func countsGPUs(name string) bool { return jobCSV.lookUp(name).field.perPod() == fieldGPU }

func dialectOf(header []string) *dialect {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = normalName(name)
	}
	lacks := func(name string) bool { return !slices.Contains(names, name) }
	for _, d := range dialects {
		for _, sign := range d.signs {
			// A table of somebody's own may have a job_id and a node list, beside a count of GPUs.
			if d.slurm && strings.HasPrefix(sign, "jobid") && slices.ContainsFunc(header, countsGPUs) {
				continue
			}
			if !slices.ContainsFunc(strings.Fields(sign), lacks) {
				return d
			}
		}
	}
	return jobCSV
}

func (d *dialect) lookUp(name string) meaning {
	if m, known := d.names[normalName(name)]; known {
		m.rank -= 100
		return m
	}
	m, known := commonNames.lookUp(name)
	if resourceNamed(name) != "" && (!known || m.field != fieldGPU && m.field != fieldTotalGPU) {
		return meaning{field: fieldResource}
	}
	return m
}
