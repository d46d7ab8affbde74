package argo

import (
	"cmp"
	"maps"

	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
)

// takeDefaults fills in what a template leaves out from the Workflow's templateDefaults (template-defaults.md).
func (t *WorkflowTemplate) takeDefaults(d *WorkflowTemplate) {
	if t == nil || d == nil {
		return
	}
	t.Synchronization, t.Parallelism = cmp.Or(t.Synchronization, d.Synchronization), cmp.Or(t.Parallelism, d.Parallelism)
	t.PodSpecPatch, t.Affinity = cmp.Or(t.PodSpecPatch, d.PodSpecPatch), cmp.Or(t.Affinity, d.Affinity)
	t.NodeSelector, t.Sidecars = merged(d.NodeSelector, t.NodeSelector), append(t.Sidecars, d.Sidecars...)
	if len(t.Tolerations) == 0 {
		t.Tolerations = d.Tolerations
	}
	if d.RetryStrategy != nil {
		own := cmp.Or(t.RetryStrategy, &RetryStrategy{})
		own.Limit, own.Backoff = cmp.Or(own.Limit, d.RetryStrategy.Limit), cmp.Or(own.Backoff, d.RetryStrategy.Backoff)
		t.RetryStrategy = own
	}
	// The defaults of a container are not those of a script.
	for _, pair := range [][2]*kube.Container{{t.Container, d.Container}, {t.Script, d.Script}} {
		if own, usual := pair[0], pair[1]; own != nil && usual != nil {
			own.Resources.Requests = merged(usual.Resources.Requests, own.Resources.Requests)
			own.Resources.Limits = merged(usual.Resources.Limits, own.Resources.Limits)
		}
	}
}

func merged[M ~map[string]V, V any](defaults, own M) M {
	if len(defaults) == 0 {
		return own
	}
	all := maps.Clone(defaults)
	maps.Copy(all, own)
	return all
}
