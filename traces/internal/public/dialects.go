// Package public reads published traces, and the jobs of GitHub Actions.
package public

import (
	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
)

// Dialects lists the tables among them.
var Dialects = []*jobtable.Dialect{
	{
		Format: "Alibaba v2023", Recorded: true, Signs: []string{"numgpu gpumilli"},
		Names: jobtable.NewVocabulary(map[string]string{"gpu": "num_gpu", "gpu_share": "gpu_milli:milli"}),
	},
	{
		// Both call the wait "queue", and Acme's duration may include it.
		Format: "Helios", Recorded: true, Signs: []string{"vc gpunum nodenum submittime starttime endtime"},
		Names: jobtable.NewVocabulary(map[string]string{"": "queue duration"}),
	},
	{
		Format: "Acme", Recorded: true, Signs: []string{"gpunum nodenum submittime starttime endtime gputime"},
		Names: jobtable.NewVocabulary(map[string]string{"": "queue duration"}),
	},
	{
		// A conversion in microseconds, whose limit is a copy of the duration.
		Format: "Helios", Signs: []string{"tenant submittime numchips durations walltimelimits finalstatus"},
		Names: jobtable.NewVocabulary(map[string]string{"": "walltime_limit_s", "submit": "submit_time:us", "total_gpu": "num_chips"}),
	},
	{
		Format: "Philly", Signs: []string{"timestamp duration numgpus gputime cluster"},
		Names: jobtable.NewVocabulary(map[string]string{"queue": "cluster"}),
	},
}
