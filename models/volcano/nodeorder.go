package volcano

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// What kube-scheduler takes a pod to ask for if it names no CPU or no memory; see its
// pkg/scheduler/util/pod_resources.go.
const (
	defaultCPU    = 100
	defaultMemory = 200 << 20
)

// A load is what nodeorder counts on a node.
type load struct {
	gpu, cpu, memory float64
	// paddedCPU and paddedMemory include the defaults.
	paddedCPU, paddedMemory float64
}

func loadOf(r vector) load {
	l := load{gpu: r[atGPU], cpu: r[atCPU], memory: r[atMemory], paddedCPU: r[atCPU], paddedMemory: r[atMemory]}
	if l.cpu == 0 {
		l.paddedCPU = defaultCPU
	}
	if l.memory == 0 {
		l.paddedMemory = defaultMemory
	}
	return l
}

// setScored makes nodeorder count a pod on its node, or stop counting it.
func (p *pod) setScored(scored bool) {
	if p.scored == scored {
		return
	}
	sign, to, l := -1.0, &p.node.load, loadOf(p.set.r)
	p.scored = scored
	if scored {
		sign = 1
	}
	to.gpu, to.cpu, to.memory = to.gpu+sign*l.gpu, to.cpu+sign*l.cpu, to.memory+sign*l.memory
	to.paddedCPU, to.paddedMemory = to.paddedCPU+sign*l.paddedCPU, to.paddedMemory+sign*l.paddedMemory
}

// newNodeOrder adds up three scores of kube-scheduler's NodeResources plugins.
func newNodeOrder(s *Plugin, _ *cluster) plugin {
	least, most, balanced := container.ValueOr(s.LeastRequested, 1), container.ValueOr(s.MostRequested, 0), container.ValueOr(s.Balanced, 1)
	return plugin{score: func(set *podSet, n *node) float64 {
		l, has := loadOf(set.r), n.allocatable
		cpu, memory := percent(n.load.paddedCPU+l.paddedCPU, has[atCPU]), percent(n.load.paddedMemory+l.paddedMemory, has[atMemory])
		sum := least*((int(100-cpu)+int(100-memory))/2) + most*((int(cpu)+int(memory))/2)
		if balanced > 0 {
			sum += balanced * int(100*(1-imbalance(n, &l)))
		}
		return float64(sum)
	}}
}

func percent(used, of float64) float64 { return fraction(100*used, of, 100) }

func fraction(used, of, most float64) float64 {
	if used >= float64(of*most) {
		return most
	}
	return used / of
}

// imbalance is the standard deviation of how full a node would be, over its resources.
func imbalance(n *node, l *load) float64 {
	cpu, memory := fraction(n.load.cpu+l.cpu, n.allocatable[atCPU], 1), fraction(n.load.memory+l.memory, n.allocatable[atMemory], 1)
	if l.gpu == 0 {
		return math.Abs(cpu-memory) / 2
	}
	gpu := fraction(n.load.gpu+l.gpu, n.allocatable[atGPU], 1)
	mean := (cpu + memory + gpu) / 3
	cpu, memory, gpu = cpu-mean, memory-mean, gpu-mean
	return math.Sqrt((float64(cpu*cpu) + float64(memory*memory) + float64(gpu*gpu)) / 3)
}
