package slurm

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

const squeueCommand = "squeue -a -O 'JobArrayID:|,Name:|,UserName:|,Account:|,Partition:|,QOS:|,SubmitTime:|,StartTime:|,TimeLimit:|," +
	"State:|,NumNodes:|,tres-alloc:|,tres-per-node:|,PriorityLong:|,Reason:|,Dependency:|," +
	"Reservation:|,Licenses:|,OverSubscribe:|,ReqSwitch:|,Wait4Switch:|,Feature:'"

var (
	clusterField, dependencyField = jobtable.Named("cluster"), jobtable.Named("dependency")
	reasonField, constraintField  = jobtable.Named("reason"), jobtable.Named("constraint")
)

// Dialect describes the tables of sacct and squeue.
func (r *Reader) Dialect() *jobtable.Dialect {
	return &jobtable.Dialect{
		Format: "sacct", Slurm: true, Recorded: true, Check: checkHeader, Rows: r.readRows,
		Signs: []string{
			"alloctres", "tresalloc", "reqtres", "trespernode", "allocgres", "jobid alloccpus", "jobid nodelist",
			"jobid nodelistreason", "jobidraw", "jobid nnodes", "jobid exitcode jobname",
		},
		// The names that end in _x are those of the public log of the Graham cluster.
		Names: jobtable.NewVocabulary(map[string]string{
			"":             "name job_name uid total_cpu cpu_time user_cpu priority_x",
			"duration":     "elapsed_raw elapsed elapsed_time time time_used",
			"limit":        "timelimit timelimit_raw:min",
			"priority":     "priority priority_long",
			"queue":        "partition partition_id_x",
			"outcome":      "state st",
			"alloc_tres":   "alloc_tres tres_alloc alloc_gres",
			"req_tres":     "req_tres tres_req req_gres tres_per_job",
			"total_memory": "req_mem_total:mib",
			"constraint":   "constraints features",
			"cluster":      "cluster",
			"dependency":   "dependency",
			"reason":       "reason nodelist_reason",
		}),
	}
}

// A rowReader mends the rows of one table, and hands them to the Reader.
type rowReader struct {
	*jobtable.Parser
	runs *Reader
	// optionColumns are those of the options, and unmodelledAt those that are only warned of.
	optionColumns []optionColumn
	unmodelledAt  []int
}

type optionColumn struct {
	which option
	at    int
}

func (r *Reader) newRowReader(parser *jobtable.Parser) *rowReader {
	p := &rowReader{Parser: parser, runs: r}
	for at, name := range parser.Names {
		// sacct's ReqNodes is a count, and squeue's REQ_NODES a list.
		if slices.Contains(unmodelled, cell.Normal(name)) && !strings.EqualFold(name, "ReqNodes") {
			p.unmodelledAt = append(p.unmodelledAt, at)
		}
		for which, names := range optionNames {
			if slices.Contains(strings.Fields(names), cell.Normal(name)) {
				p.optionColumns = append(p.optionColumns, optionColumn{option(which), at})
			}
		}
	}
	return p
}

func (p *rowReader) readOptions(o *options, cells [][]byte) {
	for _, c := range p.optionColumns {
		o.set(c.which, string(cell.Trim(cells[c.at])))
	}
	for _, at := range p.unmodelledAt {
		warnIfSet(p.File, p.Names[at], string(cell.Trim(cells[at])))
	}
}

func statesGPUs(h *jobtable.Header) bool {
	return slices.ContainsFunc([]jobtable.Field{jobtable.AllocTRES, jobtable.ReqTRES, jobtable.GRES, jobtable.GPU, jobtable.TotalGPU}, func(f jobtable.Field) bool { return h.Of[f] != nil })
}

// isSqueue tells squeue's header by names that sacct does not have. Unless they are in
// squeue's own capitals, they must include its name for the submit time.
func isSqueue(names []string) bool {
	has := func(want string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, want) })
	}
	return (slices.Contains(names, "JOBID") || has("JOBID") && has("SUBMIT_TIME")) &&
		slices.ContainsFunc([]string{"ST", "TIME", "NODES", "TRES_ALLOC", "TRES_PER_NODE"}, has)
}

func checkHeader(f *trace.File, h *jobtable.Header) error {
	format, command := "sacct", tres.SacctCommand
	if isSqueue(h.Names) {
		format, command = "squeue", squeueCommand
	}
	var missing []string
	if h.Of[jobtable.Submit] == nil {
		missing = append(missing, "submit times")
	}
	if h.Of[jobtable.Start] == nil && (h.Of[jobtable.End] == nil || h.Of[jobtable.Duration] == nil) {
		missing = append(missing, "start times")
	}
	if h.Of[jobtable.End] == nil && h.Of[jobtable.Duration] == nil && format == "sacct" {
		missing = append(missing, "end times")
	}
	if !statesGPUs(h) {
		missing = append(missing, "GPU counts")
	}
	if len(missing) > 0 {
		return fmt.Errorf("this %s output has no %s; export again with %s", format, strings.Join(missing, ", no "), command)
	}
	f.Holds(format, map[string]string{"sacct": tres.SacctCommand}[format])
	f.HidesRequests = format == "sacct" && !slices.ContainsFunc(h.Names, func(name string) bool {
		return cell.Normal(name) == "reqtres" || cell.Normal(name) == "reqgres"
	})
	return nil
}

func (p *rowReader) exportCommand() string {
	if p.File.Format == "squeue" {
		return squeueCommand
	}
	return tres.SacctCommand
}

// freeColumns lists the columns whose text may hold the separator or a line break, since sacct quotes nothing.
func freeColumns(h *jobtable.Header) []int {
	var free []int
	for _, name := range []string{"jobname", "name", "submitline", "comment", "admincomment", "systemcomment", "extra", "constraints", "features", "workdir", "flags", "reason", "nodelistreason", "dependency", "partition"} {
		if at := slices.IndexFunc(h.Names, func(n string) bool { return cell.Normal(n) == name }); at >= 0 {
			free = append(free, at)
		}
	}
	return free
}

func (r *Reader) readRows(parser *jobtable.Parser, rows *table.Reader, layout table.Layout) error {
	p, free := r.newRowReader(parser), freeColumns(parser.Header)
	r.all = slices.Grow(r.all, p.File.LikelyRows())
	for rows.Next() {
		if reason := p.Aside(rows.Cells); reason != "" {
			p.File.Skip(reason, 1)
			continue
		}
		for len(rows.Cells) < p.Width && slices.Contains(free, len(rows.Cells)-1) && layout.Starts == nil {
			if !rows.Extend() {
				break
			}
		}
		cells, err := p.realign(rows.Cells, layout.Separator, free)
		if err == nil && layout.Starts != nil {
			err = p.checkCut(cells)
		}
		if err == nil {
			err = p.addRow(cells, p.File.At(rows.Line))
		}
		if err != nil {
			return p.File.Fail(rows.Line, err)
		}
	}
	return rows.Err()
}

// realign puts together again the cells that a separator inside a value has split.
func (p *rowReader) realign(cells [][]byte, separator string, free []int) ([][]byte, error) {
	if len(cells) > len(p.Names) && separator == "," {
		cells = joinLists(cells)
	}
	surplus := len(cells) - len(p.Names)
	if surplus < 0 && len(cells) < p.Width {
		return nil, fmt.Errorf("the row has %s, but the header has %d; export again with %s", trace.Plural(len(cells), "cell"), p.Width, p.exportCommand())
	}
	if surplus <= 0 {
		return cells, nil
	}
	// Without a header, the bar that ends each row of sacct -p makes one more cell.
	if len(p.File.Trace.Options.Columns) > 0 && len(cells[len(cells)-1]) == 0 && surplus == 1 && p.Fits(cells) {
		return cells, nil
	}
	if joined := p.joinConstraint(cells, separator, surplus); joined != nil {
		return p.realign(joined, separator, free)
	}
	var best [][]byte
	for _, at := range free {
		try := slices.Concat(cells[:at], [][]byte{bytes.Join(cells[at:at+surplus+1], []byte(separator))}, cells[at+surplus+1:])
		// Only a job that has not started lists several partitions.
		isPartition := p.Of[jobtable.Queue] != nil && p.Of[jobtable.Queue].Index == at
		if p.Fits(try) && (!isPartition && best == nil || isPartition && separator == "," && !p.Has(jobtable.Start)) {
			best = try
		}
	}
	if best == nil {
		return nil, fmt.Errorf("the row has %d cells, but the header has %d; export again with %s", len(cells), len(p.Names), p.exportCommand())
	}
	return best, nil
}

var (
	featureText = regexp.MustCompile(`^[\w&()\[\]*.:=-]+$`)
	commandText = regexp.MustCompile(`^(sbatch|srun|salloc|\(null\))$`)
)

// joinConstraint mends a constraint such as a|b, whose bar the submit line beside it may repeat. It returns nil if there is none.
func (p *rowReader) joinConstraint(cells [][]byte, separator string, surplus int) [][]byte {
	c := p.Of[constraintField]
	if c == nil || separator != "|" {
		return nil
	}
	isFeature := func(text []byte) bool { return featureText.Match(text) && !commandText.Match(text) }
	end := c.Index
	for end <= c.Index+surplus && isFeature(cells[end]) {
		end++
	}
	for ; end > c.Index+1; end-- {
		joined := slices.Concat(cells[:c.Index], [][]byte{bytes.Join(cells[c.Index:end], []byte(separator))}, cells[end:])
		if p.Fits(joined) {
			return joined
		}
	}
	return nil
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
func (p *rowReader) checkCut(cells [][]byte) error {
	isCut := func(c jobtable.Column) bool { return bytes.HasSuffix(cell.Trim(cells[c.Index]), []byte("+")) }
	for _, c := range p.Columns {
		switch {
		case !isCut(c) || c.Field.IsShape() || c.Field == jobtable.Outcome || c.Field == jobtable.ID && bytes.ContainsAny(cells[c.Index], ".["):
		case c.Field.IsOwner() || c.Field == jobtable.Limit:
			p.File.Warnf("sacct cut some values of %s short; export with -P to get them whole", c.Name)
			if c.Field == jobtable.Limit {
				cells[c.Index] = nil
			}
		default:
			return fmt.Errorf("sacct cut %s short; export again with %s", c.Name, tres.SacctCommand)
		}
	}
	return nil
}

// isStep also mends the id of a job that was saved as a number: "12.0" with a user is no step.
func (p *rowReader) isStep(cells [][]byte) bool {
	id, user := p.Of[jobtable.ID], p.Of[jobtable.User]
	if id == nil || bytes.IndexByte(cells[id.Index], '.') < 0 {
		return false
	}
	job, whole := bytes.CutSuffix(cell.Trim(cells[id.Index]), []byte(".0"))
	runs := p.runs.all
	if !whole || user == nil || len(cell.Trim(cells[user.Index])) == 0 || len(runs) > 0 && runs[len(runs)-1].ID == string(job) {
		return true
	}
	cells[id.Index] = job
	return false
}

func (p *rowReader) addRow(cells [][]byte, at trace.Place) error {
	if p.isStep(cells) {
		p.File.Skip("step", 1)
		return nil
	}
	job, err := p.Job(cells)
	if job == nil || err != nil {
		return err
	}
	h, state := &job.Details.Recorded, p.State()
	// Without a state, only the time used tells a real start from one that squeue expects.
	if p.File.Format == "squeue" && h.Outcome == sim.Unsubmitted && h.Start.Known {
		if job.Duration == 0 {
			h.Outcome = sim.Pending
		} else if job.Duration < 0 {
			p.File.Warnf("some jobs have a start but no state, and are taken to be running; export again with %s", squeueCommand)
		}
	}
	if job.Duration >= 0 && p.Of[jobtable.Start] == nil && h.End.Known {
		h.Start = sim.At(h.End.At - job.Duration)
	}
	if job.Duration >= 0 && p.Of[jobtable.End] == nil && h.Start.Known {
		h.End = sim.At(h.Start.At + job.Duration)
	}
	// A job that was cancelled while it waited may have a start, but it held nothing.
	if held := p.Of[jobtable.AllocTRES]; held != nil && p.Of[jobtable.ReqTRES] != nil && cell.Absent(cell.Trim(cells[held.Index])) && job.Duration <= 0 && h.Start == h.End {
		h.Start = sim.Stamp{}
	}
	status := standing{
		state: state, cluster: string(p.Cell(clusterField)), dependency: string(p.Cell(dependencyField)), reason: string(p.Cell(reasonField)),
		ineligible: p.Of[jobtable.Eligible] != nil && !p.Has(jobtable.Eligible), live: p.File.Format == "squeue" || p.Dialect == shownDialect,
	}
	if c := p.Of[jobtable.Priority]; c != nil && status.live {
		priority, err := strconv.ParseFloat(string(cell.Trim(cells[c.Index])), 64)
		status.noPriority = err == nil && priority == 0
	}
	p.readOptions(&status.options, cells)
	return p.runs.addRun(job, at, &status)
}
