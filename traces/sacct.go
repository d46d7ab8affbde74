package traces

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

func (h *header) statesGPUs() bool {
	return slices.ContainsFunc([]field{fieldAllocTRES, fieldReqTRES, fieldGRES, fieldGPU, fieldTotalGPU}, func(f field) bool { return h.of[f] != nil })
}

func checkSlurmHeader(f *input, h *header) error {
	format, command := "sacct", sacctCommand
	if slices.Contains(h.names, "JOBID") && slices.ContainsFunc(h.names, func(name string) bool {
		return slices.Contains([]string{"ST", "TIME", "NODES", "TRES_ALLOC", "TRES_PER_NODE"}, name)
	}) {
		format, command = "squeue", squeueCommand
	}
	var missing []string
	if h.of[fieldSubmit] == nil {
		missing = append(missing, "submit times")
	}
	if h.of[fieldStart] == nil && (h.of[fieldEnd] == nil || h.of[fieldDuration] == nil) {
		missing = append(missing, "start times")
	}
	if h.of[fieldEnd] == nil && h.of[fieldDuration] == nil && format == "sacct" {
		missing = append(missing, "end times")
	}
	if !h.statesGPUs() {
		missing = append(missing, "GPU counts")
	}
	if len(missing) > 0 {
		return fmt.Errorf("this %s output has no %s; export again with %s", format, strings.Join(missing, ", no "), command)
	}
	f.holds(format)
	f.hidesRequests = format == "sacct" && !slices.ContainsFunc(h.names, func(name string) bool {
		return normalName(name) == "reqtres" || normalName(name) == "reqgres"
	})
	return nil
}

func (p *rowParser) exportCommand() string {
	if p.f.Format == "squeue" {
		return squeueCommand
	}
	return sacctCommand
}

// freeColumns lists the columns whose text may hold the separator or a line break, since sacct quotes nothing.
func (h *header) freeColumns() []int {
	var free []int
	for _, name := range []string{"jobname", "name", "submitline", "comment", "admincomment", "systemcomment", "extra", "constraints", "features", "workdir", "flags", "reason", "nodelistreason", "dependency", "partition"} {
		if at := slices.IndexFunc(h.names, func(n string) bool { return normalName(n) == name }); at >= 0 {
			free = append(free, at)
		}
	}
	return free
}

func (p *rowParser) readSlurm(rows *table.Reader, layout table.Layout) error {
	free := p.freeColumns()
	for rows.Next() {
		if reason := p.aside(rows.Cells); reason != "" {
			p.f.skip(reason, 1)
			continue
		}
		for len(rows.Cells) < p.width && slices.Contains(free, len(rows.Cells)-1) && layout.Starts == nil {
			if !rows.Extend() {
				break
			}
		}
		cells, err := p.realign(rows.Cells, layout.Separator, free)
		if err == nil && layout.Starts != nil {
			err = p.checkCut(cells)
		}
		if err == nil {
			err = p.addSlurmRow(cells, p.f.at(rows.Line))
		}
		if err != nil {
			return p.f.errorf(rows.Line, "%w", err)
		}
	}
	return rows.Err()
}

// realign puts together again the cells that a separator inside a value has split.
func (p *rowParser) realign(cells [][]byte, separator string, free []int) ([][]byte, error) {
	if len(cells) > len(p.names) && separator == "," {
		cells = joinLists(cells)
	}
	surplus := len(cells) - len(p.names)
	if surplus < 0 && len(cells) < p.width {
		return nil, fmt.Errorf("the row has %s, but the header has %d; export again with %s", plural(len(cells), "cell"), p.width, p.exportCommand())
	}
	if surplus <= 0 {
		return cells, nil
	}
	// Without a header, the bar that ends each row of sacct -p makes one more cell.
	if len(p.opts.Columns) > 0 && len(cells[len(cells)-1]) == 0 && surplus == 1 && p.fits(cells) {
		return cells, nil
	}
	var best [][]byte
	for _, at := range free {
		try := slices.Concat(cells[:at], [][]byte{bytes.Join(cells[at:at+surplus+1], []byte(separator))}, cells[at+surplus+1:])
		// Only a job that has not started lists several partitions.
		isPartition := p.of[fieldQueue] != nil && p.of[fieldQueue].index == at
		if p.fits(try) && (!isPartition && best == nil || isPartition && separator == "," && !p.has(fieldStart)) {
			best = try
		}
	}
	if best == nil {
		return nil, fmt.Errorf("the row has %d cells, but the header has %d; export again with %s", len(cells), len(p.names), p.exportCommand())
	}
	return best, nil
}

// fits reports whether each cell looks as its column should.
func (p *rowParser) fits(cells [][]byte) bool {
	if p.parse(cells) != nil {
		return false
	}
	_, known := outcomeWords[p.state()]
	_, err := p.shapeOf(cells)
	return err == nil && (known || !p.has(fieldOutcome))
}

// joinLists undoes what --delimiter=, does to lists of resources and of hosts.
func joinLists(cells [][]byte) [][]byte {
	var joined [][]byte
	var keys []string
	for _, c := range cells {
		key, _, isTRES := strings.Cut(string(c), "=")
		last := len(joined) - 1
		// A list of resources names each once, and starts with billing or else with cpu.
		startsList := len(keys) == 0 || len(keys) > 100 || slices.Contains(keys, key) || key == "billing" || key == "cpu" && keys[len(keys)-1] > key
		inBrackets := last >= 0 && len(joined[last]) < 1000 && bytes.Count(joined[last], []byte("[")) > bytes.Count(joined[last], []byte("]"))
		if isTRES && !startsList || inBrackets {
			joined[last] = slices.Concat(joined[last], []byte(","), c)
		} else {
			joined, keys = append(joined, c), keys[:0]
		}
		if isTRES {
			keys = append(keys, key)
		}
	}
	return joined
}

// checkCut looks for the "+" with which sacct ends a value that is wider than its column.
func (p *rowParser) checkCut(cells [][]byte) error {
	isCut := func(c column) bool { return bytes.HasSuffix(cell.Trim(cells[c.index]), []byte("+")) }
	for _, c := range slices.Concat(p.plainColumns, p.ownerColumns) {
		switch {
		case !isCut(c) || c.field == fieldOutcome || c.field == fieldID && bytes.ContainsAny(cells[c.index], ".["):
		case c.field.isOwner() || c.field == fieldLimit:
			p.warnf("%s: sacct cut some values of %s short; export with -P to get them whole", p.f.Name, c.name)
			if c.field == fieldLimit {
				cells[c.index] = nil
			}
		default:
			return fmt.Errorf("sacct cut %s short; export again with %s", c.name, sacctCommand)
		}
	}
	return nil
}

// isStep also mends the id of a job that was saved as a number: "12.0" with a user is no step.
func (p *rowParser) isStep(cells [][]byte) bool {
	id, user := p.of[fieldID], p.of[fieldUser]
	if id == nil || bytes.IndexByte(cells[id.index], '.') < 0 {
		return false
	}
	job, whole := bytes.CutSuffix(cell.Trim(cells[id.index]), []byte(".0"))
	runs := p.slurmRuns.all
	if !whole || user == nil || len(cell.Trim(cells[user.index])) == 0 || len(runs) > 0 && runs[len(runs)-1].ID == string(job) {
		return true
	}
	cells[id.index] = job
	return false
}

func (p *rowParser) addSlurmRow(cells [][]byte, at place) error {
	if p.isStep(cells) {
		p.f.skip("step", 1)
		return nil
	}
	job, usable, err := p.openRow(cells)
	if !usable {
		return err
	}
	if job.Details, err = p.detailsOf(&job); err != nil {
		return err
	}
	h, state := &job.Details.Recorded, p.state()
	if job.Duration >= 0 && p.of[fieldStart] == nil && h.End.Known {
		h.Start = sim.At(h.End.At - job.Duration)
	}
	if job.Duration >= 0 && p.of[fieldEnd] == nil && h.Start.Known {
		h.End = sim.At(h.Start.At + job.Duration)
	}
	// A job that was cancelled while it waited may have a start, but it held nothing.
	if held := p.of[fieldAllocTRES]; held != nil && p.of[fieldReqTRES] != nil && cell.Absent(cell.Trim(cells[held.index])) && job.Duration <= 0 && h.Start == h.End {
		h.Start = sim.Stamp{}
	}
	return p.addRun(job, at, slurmStatus{
		state: state, cluster: string(p.cell(fieldCluster)), dependency: string(p.cell(fieldDependency)),
		held: isHold(string(p.cell(fieldReason))) || p.of[fieldEligible] != nil && !p.has(fieldEligible),
	})
}
