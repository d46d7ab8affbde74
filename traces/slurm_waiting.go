package traces

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxArrayTasks bounds the waiting tasks that rows such as 12_[1-500] stand for, all together.
const maxArrayTasks = 1_000_000

var (
	arrayRow   = regexp.MustCompile(`^([0-9]+)_\[([-0-9,:]+)(?:%([0-9]{1,7}))?\]$`)
	arrayRange = regexp.MustCompile(`^([0-9]{1,8})(?:-([0-9]{1,8})(?::([0-9]{1,8}))?)?$`)
	awaitedID  = regexp.MustCompile(`:([0-9]+(?:_[0-9]+)?)`)
)

// A slurmQueue adds the jobs that have not ended, each after those that it waits for.
type slurmQueue struct {
	*reader
	// added gives, for the id of a job or of a whole array, the ids added so far.
	added map[string][]string
	tasks int
}

func (r *reader) addWaiting(runs []*slurmRun) error {
	// A job only ever waits for one that comes before it here, so there is no cycle.
	slices.SortStableFunc(runs, func(a, b *slurmRun) int {
		return cmp.Or(cmp.Compare(leadingNumber(a.ID), leadingNumber(b.ID)), cmp.Compare(b.Details.Recorded.Start.At, a.Details.Recorded.Start.At))
	})
	q := slurmQueue{reader: r, added: map[string][]string{}}
	for _, run := range runs {
		for _, match := range awaitedID.FindAllStringSubmatch(*cmp.Or(run.dependency, new("")), 100) {
			run.Details.After = slices.Concat(run.Details.After, q.added[match[1]])
		}
		before := len(r.Unfinished)
		if err := r.addRecorded(run.at, &run.Job, false); err != nil {
			return err
		}
		if len(r.Unfinished) == before {
			continue
		}
		if parts := arrayRow.FindStringSubmatch(run.ID); parts != nil {
			r.Unfinished, r.unfinishedPlaces = r.Unfinished[:before], r.unfinishedPlaces[:before]
			if err := q.addTasks(run, parts[1], parts[2], parts[3]); err != nil {
				return fmt.Errorf("%s: %w", r.where(run.at), err)
			}
			continue
		}
		if strings.Contains(run.ID, "[") {
			r.warnf("%s: some lists of array tasks are cut short, and count as one job each; export with SLURM_BITSTR_LEN=0", r.files[run.at.file].Name)
		}
		q.remember(run.ID)
	}
	return nil
}

func (q *slurmQueue) remember(id string) {
	q.added[id] = []string{id}
	if array, _, isTask := strings.Cut(id, "_"); isTask {
		q.added[array] = append(q.added[array], id)
	}
}

// addTasks adds the tasks of a row such as 12_[1-9%2]. The throttle becomes that many chains of dependencies.
func (q *slurmQueue) addTasks(run *slurmRun, array, list, throttle string) error {
	atOnce, _ := strconv.Atoi(throttle) // absent is 0
	for item := range strings.SplitSeq(list, ",") {
		bounds := arrayRange.FindStringSubmatch(item)
		if bounds == nil {
			return fmt.Errorf("%.40q is no list of array tasks; export again with %s", run.ID, sacctCommand)
		}
		from, _ := strconv.Atoi(bounds[1])
		to, _ := strconv.Atoi(cmp.Or(bounds[2], bounds[1]))
		step, _ := strconv.Atoi(bounds[3])
		if q.tasks += max(to-from, 0)/max(step, 1) + 1; q.tasks > maxArrayTasks {
			return fmt.Errorf("more than %d array tasks are waiting; export fewer users or partitions", maxArrayTasks)
		}
		for task := from; task <= to; task += max(step, 1) {
			job := run.Job
			job.ID, job.Details = array+"_"+strconv.Itoa(task), q.keep(run.Details)
			if siblings := q.added[array]; atOnce > 0 && len(siblings) >= atOnce {
				job.Details.After = []string{siblings[len(siblings)-atOnce]}
			}
			if err := q.addUnfinished(run.at, &job); err != nil {
				return err
			}
			q.remember(job.ID)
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
