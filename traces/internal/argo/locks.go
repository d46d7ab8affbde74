package argo

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A lockID tells locks apart. A mutex has only a name.
type lockID struct{ namespace, configMap, name string }

func lockIDs(s *Synchronization, namespace string) []lockID {
	var ids []lockID
	for _, l := range s.Locks() {
		var database struct{ Key string }
		_ = json.Unmarshal(l.Database, &database) // for a mutex it is a boolean
		ids = append(ids, lockID{cmp.Or(l.Namespace, namespace), l.ConfigMapKeyRef.Name, cmp.Or(l.ConfigMapKeyRef.Key, l.Name, database.Key)})
	}
	return ids
}

// settleLocks lists the locks of the trace and of each job, and hints at how they are held.
func settleLocks(b *trace.Builder, jobs []*step) {
	var locks []lockID
	takers, levels, cancels := map[lockID]int{}, map[string]int{}, map[string]int{}
	for _, j := range jobs {
		for _, id := range j.locks {
			takers[id]++
			if takers[id] == 1 {
				locks = append(locks, id)
			}
		}
		if len(j.locks) > 0 {
			levels[j.nodes[0].level]++
			cancels[j.from.shutdown]++
		}
	}
	if len(locks) == 0 {
		return
	}
	names, main := lockNames(locks), slices.IndexFunc(locks, func(id lockID) bool { return takers[id] == len(jobs) })
	for i, id := range locks {
		lock := trace.Lock{Name: names[id], Main: i == main}
		if id.configMap != "" {
			lock.ConfigMap, lock.Key = id.configMap, id.name
		}
		b.Locks = append(b.Locks, lock)
	}
	for _, j := range jobs {
		for _, id := range j.locks {
			if main < 0 || id != locks[main] {
				j.Details.Locks = append(j.Details.Locks, names[id])
			}
		}
	}
	level := "template"
	if levels["workflow"] > levels["template"] {
		level = "workflow"
	} else if levels["step"] > 0 {
		level = "step" // it differs from template only for the jobs with retries
	}
	hint(b, "lock.level", level)
	if cancels["Stop"] > cancels["Terminate"] {
		hint(b, "lock.cancel", "stop")
	}
}

// lockNames gives each lock the shortest name that tells it from the others.
func lockNames(locks []lockID) map[lockID]string {
	forms := func(id lockID) [3]string {
		kind := cmp.Or(id.configMap, "mutex")
		return [3]string{cmp.Or(id.name, kind), kind + "/" + id.name, id.namespace + "/" + kind + "/" + id.name}
	}
	uses, names := map[string]int{}, map[lockID]string{}
	for _, id := range locks {
		for _, name := range forms(id) {
			uses[name]++
		}
	}
	for _, id := range locks {
		for _, name := range forms(id) {
			names[id] = strings.Join(strings.Fields(name), "_")
			if uses[name] == 1 {
				break
			}
		}
	}
	return names
}
