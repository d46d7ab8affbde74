package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// A route is what decides where a job may run: its queue and the GPU type that it asks for.
type route [2]string

func routeOf(r *history.Run) route { return route{r.Job.Owner.Queue, r.Job.Shape.GPUType} }

// byHosts joins the routes whose jobs ever ran on the same node. It returns nil unless
// the log names nodes for every route.
func byHosts(runs []history.Run) (pools []*pool) {
	var group []int // routes with the same number are merged
	var placed []bool
	numbers, firstOn, seen := map[route]int{}, map[string]int{}, map[[3]string]bool{}
	for i := range runs {
		key, list := routeOf(&runs[i]), runs[i].Job.More().Recorded.NodeList
		n, known := numbers[key]
		if !known {
			n = len(group)
			if n == maxQueues*maxQueues {
				return nil
			}
			numbers[key], group, placed = n, append(group, n), append(placed, false)
		}
		if list == "" || seen[[3]string{key[0], key[1], list}] {
			continue
		}
		seen[[3]string{key[0], key[1], list}] = true
		for _, host := range hostsOf(list) {
			if first, used := firstOn[host]; !used {
				firstOn[host] = n
			} else if group[first] != group[n] {
				join(group, []int{first, n})
			}
			placed[n] = true
		}
	}
	if slices.Contains(placed, false) {
		return nil
	}
	for _, own := range runsByGroup(runs, group, numbers) {
		if len(own) > 0 {
			pools = append(pools, poolOfRoutes(own, pools))
		}
	}
	return withTheirTypes(pools)
}

// hostsOf reads a list as Slurm writes it, or as jobs.csv does: "n[1-2]" or "n1:2+n2:1".
func hostsOf(list string) (hosts []string) {
	for part := range strings.SplitSeq(list, "+") {
		part, _, _ = strings.Cut(part, ":")
		names, _ := nodes.ExpandHosts(part) // a malformed list names no node
		hosts = append(hosts, names...)
	}
	return hosts
}

// poolOfRoutes names a pool after its first queue, with a number if another pool has that name.
func poolOfRoutes(runs []history.Run, others []*pool) *pool {
	p := newPool(runs)
	for i := range runs {
		if queue := runs[i].Job.Owner.Queue; queue != "" && !slices.Contains(p.queues, queue) {
			p.queues = append(p.queues, queue)
		}
	}
	name := cmp.Or(poolName(runs[0].Job.Owner.Queue), typeOf(&runs[0]), "gpu")
	if slices.ContainsFunc(others, func(other *pool) bool { return other.name() == name }) {
		name = fmt.Sprintf("%s-%d", name, len(others)+1)
	}
	p.names = []string{name}
	return p
}
