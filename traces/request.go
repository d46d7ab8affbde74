package traces

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// A demand is what a job asks for as a file states it: for each pod, or in all.
type demand struct {
	pods        int64
	each, total map[string]int64
	gpuType     string
	constraints *sim.Constraints
}

func newDemand() *demand { return &demand{each: map[string]int64{}, total: map[string]int64{}} }

// oneGPU returns the shape of a job whose format states no request.
func (c *catalog) oneGPU() *sim.Shape {
	shape, _ := c.shape(sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}) // within all limits
	return shape
}

// shapeFor spreads a demand's totals over its pods. GPUs that do not divide make
// two pod sets, so that their total stays exact; other resources round down.
func (c *catalog) shapeFor(d *demand) (*sim.Shape, error) {
	set := sim.PodSet{Pods: int(min(max(d.pods, 1), maxPods+1)), GPUType: d.gpuType, Constraints: d.constraints}
	pods, each := int64(set.Pods), maps.Clone(d.each)
	larger := 0
	for name, total := range d.total {
		if _, given := each[name]; given {
			continue
		}
		step := int64(1)
		if (name == units.GPU || name == units.CPU && total >= pods*units.OneGPU) && total%units.OneGPU == 0 {
			step = units.OneGPU
		}
		if each[name] = total / step / pods * step; name == units.GPU && step > 1 {
			larger = int(total / step % pods)
		}
	}
	if set.Requests = requestsOf(each); larger == 0 {
		return c.shape(set)
	}
	first := set
	each[units.GPU] += units.OneGPU
	first.Pods, first.Requests, set.Pods = larger, requestsOf(each), set.Pods-larger
	return c.shape(first, set)
}

func requestsOf(amounts map[string]int64) []sim.Request {
	requests := make([]sim.Request, 0, len(amounts))
	for name, amount := range amounts {
		requests = append(requests, sim.Request{Resource: name, Amount: amount})
	}
	slices.SortFunc(requests, func(a, b sim.Request) int { return strings.Compare(a.Resource, b.Resource) })
	return requests
}

func (p *rowParser) shapeOf(cells [][]byte) (*sim.Shape, error) {
	key := p.keyOf(p.shapeColumns, cells)
	// Most tables have one resource column, of one or two digits.
	var short **sim.Shape
	if n := len(key); n == 1 || n == 2 {
		short = &p.shortShapes[n-1][key[0]%16][key[n-1]%16]
		if key[0]-'0' > 9 || key[n-1]-'0' > 9 {
			short = nil
		} else if *short != nil {
			return *short, nil
		}
	}
	if known := p.knownShapes[string(key)]; known != nil {
		if short != nil {
			*short = known
		}
		return known, nil
	}
	d := newDemand()
	var texts [fieldCount]string
	for i := range p.shapeColumns {
		c := &p.shapeColumns[i]
		text := cell.Trim(cells[c.index])
		if c.field >= fieldGPUType {
			texts[c.field] = string(cell.Text(text))
		} else if err := p.readAmount(d, c, text); err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	shape, err := p.completeShape(d, &texts)
	if err == nil {
		p.knownShapes[string(key)] = shape
	}
	return shape, err
}

// gpuShare is where a demand keeps the part of each GPU that is asked for.
const gpuShare = ""

func (p *rowParser) readAmount(d *demand, c *column, text []byte) (err error) {
	if len(text) == 0 || p.recorded && cell.Absent(text) {
		if c.field.perPod() == fieldGPU && !p.recorded {
			p.f.note("an empty gpu cell asks for no GPU")
		}
		return nil
	}
	if c.field == fieldPods && p.slurm {
		if d.pods, err = slurmCount(string(text)); err == nil {
			return nil
		}
	}
	if c.field == fieldPods {
		least := int64(1)
		if p.dialect != jobCSV {
			least = 0
		}
		d.pods, err = p.f.parser.Integer(text, least, maxPods)
		return err
	}
	name, amounts := c.resource, d.each
	if c.field == fieldGPUShare {
		name = gpuShare
	} else if c.field != fieldResource {
		name = c.field.perPod().String()
	}
	// Beside "pods", a count such as "gpus" is per pod, as in a job CSV; beside "nodes" it is the job's total.
	if pods := p.of[fieldPods]; c.field.perPod() != c.field && (pods == nil || !sameName(pods.name, "pods") || strings.HasPrefix(normalName(c.name), "total") || c.rank == mappedRank) {
		amounts = d.total
	}
	q, err := p.f.parser.Quantity(text, c.size)
	if err != nil {
		return err
	}
	name = units.Resource(name)
	amount, err := q.Amount(name)
	if earlier := amounts[name]; earlier > 0 && amount > 0 && earlier != amount {
		return errors.New("another column asks for a different amount of the same resource; keep one of them")
	}
	amounts[name] = max(amount, amounts[name])
	return err
}

func (p *rowParser) completeShape(d *demand, texts *[fieldCount]string) (*sim.Shape, error) {
	if share, given := d.each[gpuShare]; given {
		delete(d.each, gpuShare)
		d.each[units.GPU] = int64(min(math.Round(float64(d.each[units.GPU])*float64(share)/1000), float64(2*units.MaxAmount)))
	}
	if err := d.addTRES(texts[fieldAllocTRES], texts[fieldReqTRES], texts[fieldGRES]); err != nil {
		return nil, err
	}
	if !p.statesResources() {
		d.each[units.GPU] = units.OneGPU
	}
	d.gpuType = cmp.Or(distinctTypes(texts[fieldGPUType]), d.gpuType)
	if text := texts[fieldConstraints]; strings.HasPrefix(text, "{") {
		if err := decodeStrictly(text, &d.constraints); err != nil {
			return nil, fmt.Errorf("constraints: %w", err)
		}
	}
	if texts[fieldPodSets] != "" {
		return p.shapeOfSets(texts[fieldPodSets], d)
	}
	return p.shapeFor(d)
}

// statesResources reports whether any column gives an amount.
func (h *header) statesResources() bool {
	return slices.ContainsFunc(h.shapeColumns, func(c column) bool {
		return c.field.isQuantity() || c.field >= fieldAllocTRES && c.field <= fieldGRES
	})
}

func distinctTypes(list string) string {
	var types []string
	for name := range strings.SplitSeq(list, "|") {
		if name = strings.TrimSpace(name); name != "" && len(types) < 100 && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return strings.Join(types, "|")
}

// A setCell is one pod set in the pod_sets column.
type setCell struct {
	Pods        int                       `json:"pods"`
	Requests    map[string]units.Quantity `json:"requests,omitempty"`
	GPUType     string                    `json:"gpu_type,omitempty"`
	Constraints *sim.Constraints          `json:"constraints,omitempty"`
}

// shapeOfSets reads the pod_sets column. The row's other cells only sum it up.
func (p *rowParser) shapeOfSets(text string, summary *demand) (*sim.Shape, error) {
	var cells []setCell
	if err := decodeStrictly(text, &cells); err != nil || len(cells) == 0 {
		return nil, fmt.Errorf("pod_sets: %w", cmp.Or(err, errors.New("the list is empty; empty the cell")))
	}
	sets := make([]sim.PodSet, len(cells))
	for i, c := range cells {
		amounts := map[string]int64{}
		for _, name := range slices.Sorted(maps.Keys(c.Requests)) {
			var err error
			if amounts[units.Resource(name)], err = c.Requests[name].Amount(name); err != nil {
				return nil, fmt.Errorf("pod_sets: %w", err)
			}
		}
		sets[i] = sim.PodSet{Pods: c.Pods, Requests: requestsOf(amounts), GPUType: c.GPUType, Constraints: c.Constraints}
	}
	shape, err := p.shape(sets...)
	if err != nil {
		return nil, fmt.Errorf("pod_sets: %w", err)
	}
	if gpus, given := summary.each[units.GPU]; given && p.statesResources() {
		if pods := float64(max(summary.pods, 1)); math.Abs(float64(gpus)-float64(shape.GPUs())/pods) > 1 {
			return nil, errors.New("pods and gpu do not add up to the GPUs in pod_sets; change both, or empty pod_sets")
		}
	}
	return shape, nil
}

func decodeStrictly(text string, v any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return fmt.Errorf("%w; write it as import does, or empty the cell", err)
	}
	return nil
}
