// Package tres reads Slurm's lists of trackable resources, which any table may hold.
package tres

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
)

// SacctCommand exports all that is read of Slurm's jobs. Messages quote it.
const SacctCommand = "sacct -a -X -D -P -S now-30days -E now -s PD,R,S,CD,F,TO,CA,NF,PR,OOM,DL,BF,RQ " +
	"-o JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,ReqTRES,AllocTRES,Priority,Reservation,ReservationId,Constraints"

// A tres is what one of Slurm's lists of trackable resources counts.
type tres struct {
	nodes, cpus, memory, gpus, shards int64
	// types lists the GPU types, separated by "|".
	types string
	// licenses is as for --licenses.
	licenses string
}

var (
	slurmNumber = regexp.MustCompile(`^[0-9]+(?:\.[0-9]+)?[KMGTP]?(?:-[0-9]+[KM]?)?$`)
	gresIndexes = regexp.MustCompile(`\([^)]*\)`)
)

// slurmAmount reads "12" or "1.50G". Of a range it takes the start.
func slurmAmount(text string, bare float64) (int64, error) {
	if !slurmNumber.MatchString(text) {
		return 0, fmt.Errorf("%.60q is not a count; export again with %s", text, SacctCommand)
	}
	number, _, _ := strings.Cut(text, "-")
	if power := strings.IndexByte("KMGTP", number[len(number)-1]); power >= 0 {
		number, bare = number[:len(number)-1], float64(int64(1)<<(10*(1+power)))
	}
	v, _ := strconv.ParseFloat(number, 64) // only digits; too many give infinity
	v *= bare
	if v > float64(units.MaxAmount/1000) {
		return 0, fmt.Errorf("%.60q is more than can be counted; check the export", text)
	}
	return int64(v), nil
}

// Count reads a number of nodes or devices, such as "12" or "1K".
func Count(text string) (int64, error) { return slurmAmount(text, 1) }

// parseTRES reads "cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=4G,node=1", and the older "gpu:a100:2".
func parseTRES(list string) (t tres, err error) {
	if cell.Absent([]byte(list)) {
		return t, nil
	}
	if strings.HasSuffix(list, "+") {
		return t, fmt.Errorf("sacct cut %.60q short, so the GPUs are unknown; export again with %s", list, SacctCommand)
	}
	if strings.Contains(list, "(") {
		list = gresIndexes.ReplaceAllString(list, "")
	}
	var typed int64
	for entry := range strings.SplitSeq(list, ",") {
		name, count := splitTRES(strings.TrimSpace(entry))
		kind, model, _ := strings.Cut(name, ":")
		var n int64
		if license, isLicense := strings.CutPrefix(name, "license/"); isLicense {
			t.licenses += license + ":" + count + ","
		}
		switch kind {
		case "node":
			t.nodes, err = Count(count)
		case "cpu":
			t.cpus, err = Count(count)
		case "mem":
			t.memory, err = slurmAmount(count, 1<<20)
		case "shard":
			n, err = Count(count)
			t.shards = max(t.shards, n) // listed both with a type and without
		case "gpu":
			n, err = Count(count)
			if model == "" {
				t.gpus = n
			} else if n > 0 {
				typed, t.types = min(typed+n, units.MaxAmount/1000), request.DistinctTypes(t.types+"|"+model)
			}
		}
		if err != nil {
			return t, err
		}
	}
	t.gpus = max(t.gpus, typed) // a card is listed both with its type and without
	return t, nil
}

func splitTRES(entry string) (name, count string) {
	entry = strings.TrimPrefix(strings.TrimPrefix(entry, "gres/"), "gres:")
	if name, count, ok := strings.Cut(entry, "="); ok {
		return name, count
	}
	if at := strings.LastIndexByte(entry, ':'); at >= 0 && slurmNumber.MatchString(entry[at+1:]) {
		return entry[:at], entry[at+1:]
	}
	return entry, "1"
}

// Add adds to a demand what a job held, or else what it asked for in all or per node.
func Add(d *request.Demand, held, asked, perNode string) error {
	var lists [3]tres
	for i, list := range []string{held, asked, perNode} {
		var err error
		if lists[i], err = parseTRES(list); err != nil {
			return err
		}
	}
	addTotals(d, lists[0], lists[1])
	node := lists[2]
	if node.gpus > 0 && d.Total[units.GPU] == 0 {
		d.Each[units.GPU], d.Set.GPUType = node.gpus*units.OneGPU, node.types
	}
	// The totals name a type only if accounting tracks it.
	d.Set.GPUType = cmp.Or(d.Set.GPUType, node.types)
	if node.shards > 0 && d.Total[shard] == 0 {
		d.Each[shard] = node.shards * 1000
	}
	var err error
	if d.Whole.Licenses == nil {
		d.Whole.Licenses, err = request.Licenses(cmp.Or(lists[0].licenses, lists[1].licenses))
	}
	return err
}

const shard = "gres/shard"

// AddGPUs gives a demand that has none the GPUs of a list, so many times.
func AddGPUs(d *request.Demand, list string, times int64) error {
	t, err := parseTRES(list)
	if t.gpus > 0 && d.Total[units.GPU] == 0 {
		d.Total[units.GPU], d.Set.GPUType = int64(min(float64(t.gpus)*float64(times*1000), float64(2*units.MaxAmount))), t.types
	}
	return err
}

func addTotals(d *request.Demand, held, asked tres) {
	t := cmp.Or(held, asked)
	// A job that named no type could have had any, whichever it was given.
	d.Set.GPUType = t.types
	if asked.gpus > 0 {
		d.Set.GPUType = asked.types
	}
	if held == (tres{}) {
		d.Pods = cmp.Or(d.Pods, t.nodes)
	} else {
		d.Pods = cmp.Or(t.nodes, d.Pods)
	}
	for name, amount := range map[string]int64{units.GPU: t.gpus * 1000, units.CPU: t.cpus * 1000, units.Memory: t.memory, shard: t.shards * 1000} {
		if amount > 0 {
			d.Total[name] = amount
		}
	}
}
