package launch

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpuqsim/gpuqsim/sim"
)

// killWait is how long a process has to end by itself once it is asked to.
const killWait = 5 * time.Second

// Local runs jobs as processes of this machine behind a counting semaphore.
// Waiters are served by priority and then in order, and nobody passes the head.
type Local struct {
	// Slots is the size of the semaphore. A job takes one, or with ByGPU as many
	// as it has thousandths of a GPU.
	Slots int64
	ByGPU bool

	mutex     sync.Mutex
	taken     int64
	waiting   []*process
	processes map[string]*process
}

type process struct {
	Job
	seen Observation
	// running is set while the process lives, and fate once it has been told to end.
	running *os.Process
	fate    sim.Outcome
}

// Survey implements Launcher.
func (*Local) Survey([]Job) (Site, error) {
	site := Site{Name: fmt.Sprintf("this machine (%d CPUs)", runtime.NumCPU())}
	loads, _ := os.ReadFile("/proc/loadavg") // only Linux has it
	lastMinute, _, _ := strings.Cut(string(loads), " ")
	if load, _ := strconv.ParseFloat(lastMinute, 64); load > float64(runtime.NumCPU())/2 {
		site.Warnings = []string{"this machine is not idle (load " + lastMinute + "); other work upsets the measurement"}
	}
	return site, nil
}

// Script implements Launcher.
func (*Local) Script(jobs []Job) (string, error) {
	var script strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&script, "%s%s\n", heading(job), shellescape.QuoteCommand(job.Command))
	}
	return script.String(), nil
}

// Submit implements Launcher.
func (l *Local) Submit(jobs []Job) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.processes == nil {
		l.processes = map[string]*process{}
	}
	for _, job := range jobs {
		p := &process{Job: job, seen: Observation{Outcome: sim.Pending}}
		l.processes[job.Name], l.waiting = p, append(l.waiting, p)
	}
	slices.SortStableFunc(l.waiting, func(a, b *process) int { return cmp.Compare(b.Priority, a.Priority) })
	l.admit()
	return nil
}

func (l *Local) weight(p *process) int64 {
	if l.ByGPU {
		return p.Shape.GPUs()
	}
	return 1
}

// admit starts the waiters that have room. The caller holds the mutex.
func (l *Local) admit() {
	for len(l.waiting) > 0 && l.taken+l.weight(l.waiting[0]) <= l.Slots {
		p := l.waiting[0]
		l.waiting = l.waiting[1:]
		p.seen.Granted = time.Now()
		output := &tail{}
		cmd := exec.Command(p.Command[0], p.Command[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
		detach(cmd)
		if err := cmd.Start(); err != nil {
			p.seen.Outcome, p.seen.Exited, p.seen.Output = sim.Failed, time.Now(), err.Error()
			continue
		}
		l.taken += l.weight(p)
		p.running, p.seen.Started, p.seen.Outcome = cmd.Process, time.Now(), sim.Running
		go l.await(p, cmd, output)
	}
}

func (l *Local) await(p *process, cmd *exec.Cmd, output *tail) {
	if p.Limit > 0 {
		limit := time.AfterFunc(Duration(p.Limit), func() {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.end(p, sim.Failed)
		})
		defer limit.Stop()
	}
	_ = cmd.Wait() // the state below tells how it ended
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if p.fate != sim.Unsubmitted {
		terminate(p.running, true) // a shell may have ended before its children
	}
	p.running, p.seen.Exited, p.seen.Output = nil, time.Now(), output.String()
	p.seen.Outcome = sim.Succeeded
	if !cmd.ProcessState.Success() {
		p.seen.Outcome = cmp.Or(p.fate, sim.Failed)
	}
	l.taken -= l.weight(p)
	l.admit()
}

// end stops a process, if it still runs. The caller holds the mutex.
func (l *Local) end(p *process, fate sim.Outcome) {
	if p.running == nil || p.fate != sim.Unsubmitted {
		return
	}
	p.fate = fate
	terminate(p.running, false)
	time.AfterFunc(killWait, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if p.running != nil {
			terminate(p.running, true)
		}
	})
}

// Cancel implements Launcher.
func (l *Local) Cancel(jobs []Job) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, job := range jobs {
		p := l.processes[job.Name]
		if i := slices.Index(l.waiting, p); i >= 0 {
			l.waiting = slices.Delete(l.waiting, i, i+1)
			p.seen.Outcome, p.seen.Exited = sim.Cancelled, time.Now()
		}
		l.end(p, sim.Cancelled)
	}
	l.admit()
	return nil
}

// Open implements Launcher.
func (l *Local) Open() (open int, _ error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, p := range l.processes {
		if !p.seen.Outcome.Ended() {
			open++
		}
	}
	return open, nil
}

// Collect implements Launcher.
func (l *Local) Collect(jobs []Job) (seen []Observation, _ []byte, _ error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, job := range jobs {
		seen = append(seen, l.processes[job.Name].seen)
	}
	return seen, nil, nil
}

// Clean implements Launcher.
func (l *Local) Clean() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.processes = nil
	return nil
}

// PollEvery implements Launcher.
func (*Local) PollEvery() time.Duration { return 20 * time.Millisecond }
