package quota

import (
	"regexp"
	"strconv"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Controller describes Kueue's control plane. A nil field takes the release's default.
type Controller struct {
	// Ideal takes away every delay, timer and rate limit, whatever else is set.
	Ideal bool `key:"ideal,omitzero"`

	// QPS 0 or less is no limit.
	QPS   *float64 `key:"qps" min:"-1000000000"`
	Burst *int     `key:"burst" min:"1"`
	// OwnConfiguration means that the shipped Configuration was replaced, which
	// before 0.19 also lowers the defaults of QPS and Burst.
	OwnConfiguration bool `key:"own_configuration,omitzero"`
	// Requeue is the timer that batches wake-ups.
	Requeue *units.Time `key:"requeue"`
	// Pacing is the most that a cycle is stretched to after cycles that admit nothing.
	Pacing  *units.Time `key:"pacing"`
	Hashing *bool       `key:"hashing"`

	// These four are proposals that no release has.
	ConstantMessage bool       `key:"constant_message,omitzero"`
	PendingEvents   *bool      `key:"pending_events"`
	UpdateInterval  units.Time `key:"update_interval,omitzero"`
	LookAhead       int        `key:"look_ahead,omitzero" max:"100000"`

	// JobWrites is the number of writes that the job controller adds to each admission.
	JobWrites int    `key:"job_writes,omitzero" max:"1000"`
	Delays    Delays `key:"delays,omitzero"`
}

// Delays are the control plane's latencies. A nil field takes the measured default.
type Delays struct {
	Submit  *units.Time `key:"submit"`
	Start   *units.Time `key:"start"`
	Release *units.Time `key:"release"`
	Write   *units.Time `key:"write"`
	Evict   *units.Time `key:"evict"`
	Cycle   *units.Time `key:"cycle"`
}

const (
	latestVersion = "0.19"
	millisecond   = units.Second / 1000
)

// A release is Kueue 0.minor.patch.
type release struct{ minor, patch int }

var versionPattern = regexp.MustCompile(`^v?0\.(1[5-9])(?:\.([0-9]{1,3}))?$`)

func parseRelease(version string) (r release, ok bool) {
	if version == "" {
		version = latestVersion
	}
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return r, false
	}
	r.minor, _ = strconv.Atoi(parts[1])
	r.patch, _ = strconv.Atoi(parts[2])
	return r, true
}

// backported reports whether r has a change of 0.17 that went into these patches of 0.15 and 0.16.
func (r release) backported(to15, to16 int) bool {
	return r.minor >= 17 || r.minor == 16 && r.patch >= to16 || r.minor == 15 && r.patch >= to15
}

// tuning is a Controller and PodsReady with every default filled in.
type tuning struct {
	qps, burst      float64
	requeue, pacing units.Time
	// batch is the batchPeriod, or 0 for an ideal controller.
	batch   units.Time
	hashing bool
	// legacy marks 0.17 and earlier, which differ in the flavor search and in
	// sending Events behind everything else.
	legacy bool

	submit, start, release, write, evict, cycle units.Time

	// attemptEvents is how many failed attempts send an Event for one status message.
	attemptEvents            int32
	constantMessage          bool
	updateInterval           units.Time
	lookAheads, writesPerJob int
	readyTimeout             units.Time
}

func (c *Config) tuning() tuning {
	r, _ := parseRelease(c.Version)
	t := tuning{
		qps: 300, burst: 500, pacing: 100 * millisecond, legacy: r.minor <= 17,
		hashing:         r.minor >= 18 || r == release{15, 6} || r == release{16, 3},
		constantMessage: c.ConstantMessage, updateInterval: c.UpdateInterval, lookAheads: c.LookAhead, writesPerJob: c.JobWrites,
	}
	if container.ValueOr(c.PendingEvents, true) {
		t.attemptEvents = repeatedEvents
		if t.legacy {
			t.attemptEvents = legacyRepeatedEvents
		}
	}
	if r.backported(5, 2) {
		t.requeue = units.Second
	}
	if r.backported(6, 3) {
		t.pacing = 10 * millisecond
	}
	switch {
	case r.minor < 19 && c.OwnConfiguration:
		t.qps, t.burst = 20, 30
	case r.minor < 19:
		t.qps, t.burst = 50, 100
	case !c.Ideal:
		t.readyTimeout = 30 * units.Minute
	}
	t.readyTimeout = container.ValueOr(c.PodsReady.Timeout, t.readyTimeout)
	if c.Ideal {
		// Where attempts take no time, hashing only saves repeating them.
		t.qps, t.requeue, t.pacing, t.hashing = 0, 0, 0, true
		return t
	}
	t.qps, t.burst = container.ValueOr(c.QPS, t.qps), float64(container.ValueOr(c.Burst, int(t.burst)))
	t.requeue, t.pacing = container.ValueOr(c.Requeue, t.requeue), container.ValueOr(c.Pacing, t.pacing)
	t.hashing, t.batch = container.ValueOr(c.Hashing, t.hashing), batchPeriod
	d := &c.Delays
	t.submit, t.start = container.ValueOr(d.Submit, 20*millisecond), container.ValueOr(d.Start, 20*millisecond)
	t.release, t.write = container.ValueOr(d.Release, 20*millisecond), container.ValueOr(d.Write, 20*millisecond)
	t.evict, t.cycle = container.ValueOr(d.Evict, 40*millisecond), container.ValueOr(d.Cycle, millisecond/2)
	return t
}
