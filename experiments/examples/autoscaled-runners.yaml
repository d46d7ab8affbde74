# One alert (longest wait 62 minutes, 29 jobs queued) from three different causes.
#
# The pool as given is too small. Each variant lifts that limit and reaches the same
# alert another way, so only the wait by cause tells them apart.
version: 1
name: autoscaled-runners
workload:
  generate:
    ci: {count: 29, duration: 25m, gpu: 1}
nodes:
  runners:
    gpu: 1
    cost: 1.20
    autoscale: {boot: 12m, max: 10}
variants:
  # Five single-use machines every ten minutes.
  cautious-scaler:
    nodes.runners.autoscale: {max: none, ephemeral: true, scan: 10m, batch: 5}
  # No machine of this type for 48 minutes, and a new try every five.
  cloud-shortage:
    nodes.runners.autoscale: {max: none, cloud: {0s: 0, 48m: 100}, backoff: 5m}
