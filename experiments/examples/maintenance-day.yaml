# Twelve hours of maintenance cost far more than twelve hours, as the cluster must empty first.
#
# No job may start whose time limit reaches into the reservation. The variants do
# the same work on half of the nodes at a time, or without notice.
version: 1
name: maintenance-day
origin: 2026-03-02T00:00:00Z
workload:
  generate:
    short:
      until: 2026-03-16
      every: exp(6m)
      duration: uniform(10m, 2h)
      limit: 2h
      gpu: choice(1:70, 4:30)
      queue: short
    long:
      until: 2026-03-16
      every: exp(3h)
      duration: uniform(4h, 36h)
      limit: 3d
      gpu: 8
      queue: long
nodes:
  a100: {count: 16, gpu: 8}
scheduler: {backfill: easy}
starvation: {after: 1d}
reservations:
  upgrade: {at: 2026-03-09T06:00:00Z, duration: 12h}
variants:
  in-halves:
    reservations.upgrade.hosts: ["a100-[1-8]"]
    reservations.rest: {at: 2026-03-13T06:00:00Z, duration: 12h, hosts: ["a100-[9-16]"]}
  # Running jobs are evicted, and start again from nothing.
  unannounced:
    reservations: null
    outages.upgrade: {at: 2026-03-09T06:00:00Z, duration: 12h, kind: down}
