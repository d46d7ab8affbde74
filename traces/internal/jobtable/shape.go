package jobtable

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
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

func (p *Parser) shapeOf(cells [][]byte) (*sim.Shape, error) {
	key := p.keyOf(p.shapeColumns, cells)
	if known := p.knownShapes[string(key)]; known != nil {
		return known, nil
	}
	d, job := request.NewDemand(), sim.Job{Shape: &sim.Shape{}}
	for i := range p.shapeColumns {
		c := &p.shapeColumns[i]
		var err error
		if v := &p.row[c.Field]; c.kind == asAmount || c.Field == Pods {
			err = p.readAmount(d, c, cell.Trim(cells[c.Index]))
		} else if err = p.parseValue(v, c, cells[c.Index]); err == nil && c.in != nil && v.known {
			err = p.store(c.in(&job), v)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	d.Whole, d.Set = *job.Shape, job.Shape.PodSet
	shape, err := p.completeShape(d)
	if err == nil {
		p.knownShapes[string(key)] = shape
	}
	return shape, err
}

// gpuShare is where a demand keeps the part of each GPU that is asked for.
const gpuShare = ""

func (p *Parser) readAmount(d *request.Demand, c *Column, text []byte) (err error) {
	if len(text) == 0 || p.Recorded && cell.Absent(text) {
		if c.Field.perPod() == GPU && !p.Recorded {
			p.File.Note("an empty gpu cell asks for no GPU")
		}
		return nil
	}
	if c.Field == Pods && p.Slurm {
		if d.Pods, err = tres.Count(string(text)); err == nil {
			return nil
		}
	}
	if c.Field == Pods {
		least := int64(1)
		if p.Dialect != jobCSV {
			least = 0
		}
		d.Pods, err = p.File.Parser.Integer(text, least, request.MaxPods)
		return err
	}
	name, amounts := c.resource, d.Each
	if c.Field == GPUShare {
		name = gpuShare
	} else if c.Field != Resource {
		name = c.Field.perPod().String()
	}
	// Beside "pods", a count such as "gpus" is per pod, as in a job CSV; beside "nodes" it is the job's total.
	if pods := p.Of[Pods]; c.Field.perPod() != c.Field && (pods == nil || !sameName(pods.Name, "pods") || strings.HasPrefix(cell.Normal(c.Name), "total") || c.rank == mappedRank) {
		amounts = d.Total
	}
	q, err := p.File.Parser.Quantity(text, c.size)
	if err != nil {
		return err
	}
	p.checkAmount(c, text, q)
	name = units.Resource(name)
	amount, err := q.Amount(cmp.Or(name, units.GPU))
	if earlier := amounts[name]; earlier > 0 && amount > 0 && earlier != amount {
		return errors.New("another column asks for a different amount of the same resource; keep one of them")
	}
	amounts[name] = max(amount, amounts[name])
	return err
}

func (p *Parser) completeShape(d *request.Demand) (*sim.Shape, error) {
	if share, given := d.Each[gpuShare]; given {
		delete(d.Each, gpuShare)
		d.Each[units.GPU] = int64(min(math.Round(float64(d.Each[units.GPU])*float64(share)/1000), float64(2*units.MaxAmount)))
	}
	named := request.DistinctTypes(d.Set.GPUType)
	if err := tres.Add(d, string(p.Cell(AllocTRES)), string(p.Cell(ReqTRES)), string(p.Cell(GRES))); err != nil {
		return nil, err
	}
	if !p.statesResources() {
		d.Each[units.GPU] = units.OneGPU
	}
	d.Set.GPUType = cmp.Or(named, d.Set.GPUType)
	if text := string(p.Cell(Constraints)); strings.HasPrefix(text, "{") {
		if err := decodeStrictly(text, &d.Set.Constraints); err != nil {
			return nil, fmt.Errorf("constraints: %w", err)
		}
	}
	if p.Has(PodSets) {
		return p.shapeOfSets(string(p.Cell(PodSets)), d)
	}
	if p.Has(Leader) {
		return p.shapeWithLeader(string(p.Cell(Leader)), d)
	}
	return p.File.Trace.ShapeFor(d)
}

// statesResources reports whether any column gives an amount.
func (h *Header) statesResources() bool {
	return slices.ContainsFunc(h.shapeColumns, func(c Column) bool {
		return c.Field.is(asAmount) || c.Field == AllocTRES || c.Field == ReqTRES || c.Field == GRES
	})
}

// A setCell is one pod set in the pod_sets column.
type setCell struct {
	Pods        int                       `json:"pods"`
	Requests    map[string]units.Quantity `json:"requests,omitempty"`
	GPUType     string                    `json:"gpu_type,omitempty"`
	Constraints *sim.Constraints          `json:"constraints,omitempty"`
	Features    string                    `json:"constraint,omitempty"`
	Exclusive   bool                      `json:"exclusive,omitempty"`
	Topology    *sim.TopologyRequest      `json:"topology,omitempty"`
	MinPods     int                       `json:"min_pods,omitempty"`
}

// shapeOfSets reads the pod_sets column. The row's other cells only sum it up.
func (p *Parser) shapeOfSets(text string, summary *request.Demand) (*sim.Shape, error) {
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
		sets[i] = sim.PodSet{Pods: c.Pods, Requests: request.List(amounts), GPUType: c.GPUType, Constraints: c.Constraints, Features: c.Features, Exclusive: c.Exclusive, Topology: c.Topology, MinPods: c.MinPods}
	}
	shape, err := p.File.Trace.ShapeLike(&summary.Whole, sets...)
	if err != nil {
		return nil, fmt.Errorf("pod_sets: %w", err)
	}
	if gpus, given := summary.Each[units.GPU]; given && p.statesResources() {
		if pods := float64(max(summary.Pods, 1)); math.Abs(float64(gpus)-float64(shape.GPUs())/pods) > 1 {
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
