package volcano

// newConformance spares the pods that Kubernetes itself needs.
func newConformance(*Plugin, *cluster) plugin {
	ordinary := choose(func(_, c *pod) bool { return !c.job.critical })
	return plugin{preemptees: ordinary, reclaimees: ordinary}
}
