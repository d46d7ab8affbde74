package pbs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
)

// resources translates the resource names of PBS and Torque.
var resources = map[string]string{"ngpus": units.GPU, "gpus": units.GPU, "ncpus": units.CPU, "ppn": units.CPU, "mem": units.Memory}

// demandOf adds up the chunks of select ("2:ncpus=4:ngpus=2+ncpus=1"), or of Torque's
// nodes ("2:ppn=4:gpus=2"). The totals that the server worked out come first.
func demandOf(pairs map[string]string) (*request.Demand, error) {
	d, sums := request.NewDemand(), map[string]float64{}
	for chunk := range strings.SplitSeq(cmp.Or(pairs["Resource_List.select"], pairs["Resource_List.nodes"]), "+") {
		parts := strings.Split(chunk, ":")
		count, err := strconv.ParseUint(parts[0], 10, 31)
		if err != nil {
			count = 1 // it names a host, or starts with a resource
		}
		d.Pods += int64(count)
		for _, part := range parts {
			name, value, _ := strings.Cut(part, "=")
			if name == "gpu_model" || name == "gpu_type" {
				d.Set.GPUType = value
			}
			if resources[name] == "" {
				continue
			}
			amount, err := amountOf(name, value)
			if err != nil {
				return nil, err
			}
			sums[resources[name]] += amount * float64(count)
		}
	}
	if nodes, err := strconv.ParseUint(pairs["Resource_List.nodect"], 10, 31); err == nil {
		d.Pods = int64(nodes)
	}
	for _, name := range [...]string{"gpus", "ngpus", "ncpus", "mem"} {
		if value := pairs["Resource_List."+name]; value != "" {
			total, err := amountOf(name, value)
			if err != nil {
				return nil, err
			}
			sums[resources[name]] = max(sums[resources[name]], total)
		}
	}
	for _, name := range [...]string{units.GPU, units.CPU, units.Memory} {
		var err error
		if d.Total[name], err = units.Quantity(sums[name]).Amount(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return d, nil
}

// size is a number with a binary prefix, of bytes or of words.
var size = regexp.MustCompile(`^(\d{1,18}(?:\.\d+)?)(?:([kmgtp]?)([bw]))?$`)

func amountOf(name, value string) (float64, error) {
	parts := size.FindStringSubmatch(strings.ToLower(value))
	if parts == nil || parts[3] != "" && name != "mem" {
		return 0, fmt.Errorf("%s is %.40q; PBS writes a number, or for mem a size such as 16gb", name, value)
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	if parts[2] != "" {
		amount *= float64(int64(1) << (10 * (1 + strings.Index("kmgtp", parts[2]))))
	}
	if parts[3] == "w" {
		amount *= 8
	}
	return amount, err
}
