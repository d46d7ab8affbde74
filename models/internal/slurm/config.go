package slurm

import (
	"cmp"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Weights holds the weights of Slurm's priority/multifactor.
type Weights struct {
	Age       float64 `key:"age" max:"4294967295"`
	FairShare float64 `key:"fair_share" max:"4294967295"`
	QOS       float64 `key:"qos" max:"4294967295"`
	Queue     float64 `key:"queue" max:"4294967295"`
	Size      float64 `key:"size" max:"4294967295"`

	FavorSmall bool       `key:"favor_small,omitzero"`
	MaxAge     units.Time `key:"max_age"`
	// Period is the time between two refreshes of the priorities.
	Period units.Time `key:"period"`
}

// Defaults gives age, fair share, QOS and queue equal weight.
func (w *Weights) Defaults() {
	*w = Weights{Age: 1000, FairShare: 1000, QOS: 1000, Queue: 1000, MaxAge: 7 * units.Day, Period: 5 * units.Minute}
}

// Check refuses a period that would stop the clock.
func (w *Weights) Check() error { return atLeastASecond("period", w.Period) }

// Parameters holds the SchedulerParameters that are modelled, under their own names.
type Parameters struct {
	SchedInterval units.Time `key:"sched_interval"`
	Interval      units.Time `key:"bf_interval"`
	Resolution    units.Time `key:"bf_resolution"`
	Window        units.Time `key:"bf_window"`
	WindowLinear  units.Time `key:"bf_window_linear,omitzero"`
	MaxJobTest    int        `key:"bf_max_job_test" min:"1" max:"1000000"`
	MaxJobUser    int        `key:"bf_max_job_user,omitzero"`
	MaxJobPart    int        `key:"bf_max_job_part,omitzero"`
	ReorderCount  int        `key:"preempt_reorder_count" max:"100"`
	YoungestFirst bool       `key:"preempt_youngest_first,omitzero"`
	// CredExpire and one second more pass before a requeued job may start again.
	CredExpire units.Time `key:"cred_expire"`

	// MaxArrayResv is the most tasks of one array that backfill plans for.
	MaxArrayResv  int  `key:"bf_max_job_array_resv" max:"1000"`
	Licenses      bool `key:"bf_licenses,omitzero"`
	OneResvPerJob bool `key:"bf_one_resv_per_job,omitzero"`
	// MaxSwitchWait is the longest that a job waits for the switches that it asks for.
	MaxSwitchWait units.Time `key:"max_switch_wait"`
	// ResvOverRun is how long a job may run on after its reservation has ended.
	ResvOverRun units.Time `key:"resv_over_run,omitzero"`
}

// Defaults are Slurm's.
func (p *Parameters) Defaults() {
	*p = Parameters{
		SchedInterval: units.Minute, Interval: 30 * units.Second, Resolution: units.Minute, Window: units.Day,
		MaxJobTest: 500, ReorderCount: 1, CredExpire: 2 * units.Minute, MaxArrayResv: 20, MaxSwitchWait: 5 * units.Minute,
	}
}

// Check refuses timers that would stop the clock.
func (p *Parameters) Check() error {
	return cmp.Or(
		atLeastASecond("sched_interval", p.SchedInterval), atLeastASecond("bf_interval", p.Interval),
		atLeastASecond("bf_resolution", p.Resolution), atLeastASecond("bf_window", p.Window),
		atLeastASecond("bf_window_linear", cmp.Or(p.WindowLinear, units.Second)),
	)
}

func atLeastASecond(key string, t units.Time) error {
	if t < units.Second {
		return units.BadKey(key, "%s is too short; write 1s or more", t)
	}
	return nil
}

// A Clock places the controller's timers and the times that it rounds.
type Clock struct {
	// Uptime is how long the controller had run at second 0, and Origin the wall clock then.
	Uptime sim.Time
	Origin time.Time
}

// nextTick returns the first tick of a timer at or after a time.
func (c *Clock) nextTick(period, from sim.Time) sim.Time {
	if from >= units.Never {
		return units.Never
	}
	return from + (period-(from+c.Uptime)%period)%period
}

// unix returns the wall clock, which is never taken to be before 1970.
func (c *Clock) unix(at sim.Time) sim.Time { return at + sim.Time(max(0, c.Origin.UnixMicro())) }
