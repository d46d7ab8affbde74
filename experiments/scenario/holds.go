package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// HoldsHeader is the first line of a file of holds.
const HoldsHeader = "id,recorded_wait,held,after,priority\n"

// A Hold keeps one job of a trace from starting, for a reason that its export does not state.
type Hold struct {
	ID string
	// RecordedWait tells the job apart from one with the same id in another export.
	RecordedWait sim.Time
	// Held counts from the submit.
	Held sim.Time
	// After is a job that must end first, or empty.
	After string
	// Priority is added to the job's own.
	Priority int32
}

// WithHolds returns the same scenario with other holds, or with none.
func (s *Scenario) WithHolds(holds []Hold) *Scenario {
	other := *s
	other.holds, other.config.Workload.Holds = holds, nil
	other.setTrace(s.trace)
	return &other
}

// Holds returns the rows of workload.holds. They are read-only.
func (s *Scenario) Holds() []Hold { return s.holds }

func withHolds(jobs []sim.Job, holds []Hold) []sim.Job {
	if len(holds) == 0 {
		return jobs
	}
	held, index := slices.Clone(jobs), indexByID(jobs)
	for _, h := range holds {
		i, found := index[h.ID]
		if !found || !h.matches(&held[i]) {
			continue
		}
		d := *held[i].More()
		d.Eligible = max(d.Eligible, held[i].Submit+h.Held)
		if _, found := index[h.After]; found {
			d.After = append(slices.Clip(d.After), h.After)
		}
		held[i].Details, held[i].Priority = &d, held[i].Priority+h.Priority
	}
	return held
}

func indexByID(jobs []sim.Job) map[string]int {
	index := make(map[string]int, len(jobs))
	for i := range jobs {
		index[jobs[i].ID] = i
	}
	return index
}

func (h *Hold) matches(j *sim.Job) bool {
	start := j.More().Recorded.Start
	off := start.At - j.Submit - h.RecordedWait
	return h.RecordedWait == 0 || start.Known && -units.Second < off && off < units.Second
}

// readHolds reads the files of workload.holds, and warns of rows that fit no job.
func (s *Scenario) readHolds(files traces.Opener) error {
	for _, path := range s.config.Workload.Holds {
		holds, err := readHoldsFile(files, path)
		if err != nil {
			return err
		}
		index, strays := indexByID(s.trace.Jobs), 0
		for _, h := range holds {
			if i, found := index[h.ID]; !found || !h.matches(&s.trace.Jobs[i]) {
				strays++
			}
		}
		if strays > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %s left out, as no job has that id and recorded wait", path, words.Counted(float64(strays), "hold")))
		}
		s.holds, s.Files = append(s.holds, holds...), append(s.Files, path)
	}
	s.setTrace(s.trace)
	return nil
}

func readHoldsFile(files traces.Opener, path string) (holds []Hold, err error) {
	source, err := files.Open(path)
	if err != nil {
		return nil, fmt.Errorf("workload.holds: %w", err)
	}
	text, err := readAll(source)
	if err != nil {
		return nil, err
	}
	columns := strings.Split(strings.TrimSpace(HoldsHeader), ",")
	table, names := findTable(text, columns)
	if !slices.Contains(names, "id") || !slices.Contains(names, "held") && !slices.Contains(names, "after") && !slices.Contains(names, "priority") {
		return nil, fmt.Errorf("%s:1: a file of holds starts with the header %s", path, strings.Join(columns, ","))
	}
	err = table.Each(path, func(_ int, cells []string) error {
		h, err := parseHold(names, cells)
		holds = append(holds, h)
		return err
	})
	return holds, err
}

func parseHold(names, cells []string) (h Hold, err error) {
	for i, name := range names {
		cell := traces.CellText(cells[i])
		switch {
		case cell == "":
		case name == "id":
			h.ID = cell
		case name == "after":
			h.After = cell
		case name == "held":
			h.Held, err = units.ParseTime(cell)
		case name == "priority":
			var points float64
			points, err = strconv.ParseFloat(cell, 64)
			if err != nil || points != math.Trunc(points) || math.Abs(points) >= 1e8 {
				err = fmt.Errorf("%q is not a whole number of up to eight digits", cell)
			}
			h.Priority = int32(points)
		case name == "recorded_wait":
			h.RecordedWait, err = units.ParseTime(cell)
		}
		if err != nil {
			return h, fmt.Errorf("%s: %w", name, err)
		}
	}
	if h.ID != "" && h.ID == h.After {
		return h, errors.New("a job cannot be after itself; name another, or leave after empty")
	}
	return h, nil
}

// HoldRows returns the scenario's holds as rows to go under [HoldsHeader].
func (s *Scenario) HoldRows() [][]string {
	return words.Each(s.holds, func(h Hold) []string {
		return []string{h.ID, h.RecordedWait.String(), h.Held.String(), h.After, strconv.Itoa(int(h.Priority))}
	})
}
