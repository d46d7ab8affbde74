package slurm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

// maxArrayTasks bounds the waiting tasks that rows such as 12_[1-500] stand for, all together.
const maxArrayTasks = 1_000_000

var (
	arrayRow   = regexp.MustCompile(`^([0-9]+)_\[([-0-9,:]+)(?:%([0-9]{1,7}))?\]$`)
	arrayRange = regexp.MustCompile(`^([0-9]{1,8})(?:-([0-9]{1,8})(?::([0-9]{1,8}))?)?$`)
	awaitedID  = regexp.MustCompile(`:([0-9]+(?:_[0-9]+)?)`)
	// otherDependency finds the kinds that do not wait for the end of every job that they name.
	otherDependency = regexp.MustCompile(`after:|afternotok:|\?`)
)

// A queue adds the jobs that have not ended, each after those that it waits for.
type queue struct {
	// added gives, for the id of a job or of a whole array, the ids added so far.
	added map[string][]string
	// namesakes lists, for each user and job name, the jobs that a singleton would wait for.
	namesakes map[[2]string][]string
	// tasks and links count towards their limits.
	tasks, links int
}

func (r *Reader) addWaiting(runs []*jobRun) error {
	// A job only ever waits for one that comes before it here, so there is no cycle.
	slices.SortStableFunc(runs, func(a, b *jobRun) int {
		return cmp.Or(cmp.Compare(leadingNumber(a.ID), leadingNumber(b.ID)), cmp.Compare(b.Details.Recorded.Start.At, a.Details.Recorded.Start.At))
	})
	q := queue{added: map[string][]string{}, namesakes: map[[2]string][]string{}}
	for _, run := range runs {
		if otherDependency.MatchString(run.pending.dependency) {
			run.at.File.Warnf("dependencies with after, afternotok or ? are not modelled; such a job waits until all whose ids it names have ended")
		}
		if run.isSingleton() && run.pending.name == "" {
			run.at.File.Warnf("singleton dependencies are left out, as the jobs have no names; export again with %s", squeueCommand)
		}
		_, task, _ := strings.Cut(run.ID, "_")
		q.link(run, run.Details, task)
		if !run.at.File.SkipUnended(&run.Job, false) {
			continue
		}
		if parts := arrayRow.FindStringSubmatch(run.ID); parts != nil {
			if err := q.addTasks(run, parts[1], parts[2], parts[3]); err != nil {
				return fmt.Errorf("%s: %w", run.at, err)
			}
			continue
		}
		if strings.Contains(run.ID, "[") {
			run.at.File.Warnf("some lists of array tasks are cut short, and count as one job each; export with SLURM_BITSTR_LEN=0")
		}
		if err := cmp.Or(run.at.AddUnfinished(&run.Job), q.remember(run, &run.Job)); err != nil {
			return fmt.Errorf("%s: %w", run.at, err)
		}
	}
	return nil
}

func (run *jobRun) isSingleton() bool { return strings.Contains(run.pending.dependency, "singleton") }

func (run *jobRun) namesake() [2]string { return [2]string{run.Owner.User, run.pending.name} }

// link finds the jobs that a dependency such as afterok:12:13_* makes one task wait for.
func (q *queue) link(run *jobRun, d *sim.Details, task string) {
	d.After, d.AfterOK = nil, nil
	if run.isSingleton() {
		d.After = slices.Clone(q.namesakes[run.namesake()])
	}
	for clause := range strings.SplitSeq(run.pending.dependency, ",") {
		for _, match := range awaitedID.FindAllStringSubmatch(clause, -1) {
			id := match[1]
			// Under aftercorr it waits only for the task of its own number.
			isArray := !slices.Equal(q.added[id], []string{id})
			if isArray && task != "" && strings.HasPrefix(clause, "aftercorr:") {
				id += "_" + task
			}
			d.After = append(d.After, q.added[id]...)
			if !strings.Contains(clause, "?") && (strings.HasPrefix(clause, "afterok:") || strings.HasPrefix(clause, "aftercorr:")) {
				d.AfterOK = append(d.AfterOK, q.added[id]...)
			}
			if len(d.After) > trace.MaxLinks {
				return // remember refuses it
			}
		}
	}
}

// remember lets later jobs wait for this one.
func (q *queue) remember(run *jobRun, job *sim.Job) error {
	if key := run.namesake(); key[1] != "" {
		if run.isSingleton() {
			q.namesakes[key] = nil // it waits for those
		}
		q.namesakes[key] = append(q.namesakes[key], job.ID)
	}
	q.added[job.ID] = []string{job.ID}
	if array, _, isTask := strings.Cut(job.ID, "_"); isTask {
		q.added[array] = append(q.added[array], job.ID)
	}
	q.links += len(job.Details.After)
	if q.links > trace.MaxLinks {
		return fmt.Errorf("%w; export fewer users or partitions, or leave Dependency out", trace.ErrTooManyLinks)
	}
	return nil
}

// addTasks adds the tasks of a row such as 12_[1-9%2].
func (q *queue) addTasks(run *jobRun, array, list, throttle string) error {
	run.Details.Array.Limit, _ = strconv.Atoi(throttle) // absent is 0
	taskByTask := run.isSingleton() || strings.Contains(run.pending.dependency, "aftercorr:")
	for item := range strings.SplitSeq(list, ",") {
		bounds := arrayRange.FindStringSubmatch(item)
		if bounds == nil {
			return fmt.Errorf("%.40q is no list of array tasks; export again with %s", run.ID, tres.SacctCommand)
		}
		from, _ := strconv.Atoi(bounds[1])
		to, _ := strconv.Atoi(cmp.Or(bounds[2], bounds[1]))
		step, _ := strconv.Atoi(bounds[3])
		q.tasks += max(to-from, 0)/max(step, 1) + 1
		if q.tasks > maxArrayTasks {
			return fmt.Errorf("more than %d array tasks are waiting; export fewer users or partitions", maxArrayTasks)
		}
		for task := from; task <= to; task += max(step, 1) {
			job := run.Job
			job.ID, job.Details = array+"_"+strconv.Itoa(task), run.at.File.Trace.Keep(run.Details)
			if taskByTask {
				q.link(run, job.Details, strconv.Itoa(task))
			}
			if err := run.at.AddUnfinished(&job); err != nil {
				return err
			}
			if err := q.remember(run, &job); err != nil {
				return err
			}
		}
	}
	return nil
}

func leadingNumber(id string) int {
	n := 0
	for i := 0; i < min(len(id), 9) && id[i]-'0' <= 9; i++ {
		n = n*10 + int(id[i]-'0')
	}
	return n
}
