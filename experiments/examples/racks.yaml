# Training that requires one rack waits beside free GPUs, unless small jobs are packed.
#
# Kueue places the training pods by topology. It leaves the small jobs to
# Kubernetes' scheduler, which spreads them, so that few racks are ever empty.
version: 1
name: racks
workload:
  generate:
    small:
      until: 14d
      every: exp(10m)
      duration: lognormal(median=45m, p95=3h)
      gpu: choice(1:60, 2:25, 4:15)
      queue: small
    training:
      until: 14d
      every: exp(70m)
      duration: lognormal(median=3h, p95=9h)
      pods: choice(2:60, 4:40)
      gpu: 8
      topology: required:rack
      queue: training
nodes:
  h100: {count: 24, gpu: 8, domains: {rack: 4, block: 12}}
scheduler: {placement: spread}
quota:
  flavors:
    racks: {topology: [block, rack, host]}
  queues:
    small: {cohort: all, nominal: {anywhere: {gpu: 64}}}
    training: {cohort: all, nominal: {racks: {gpu: 192}}}
starvation: {after: 4h}
variants:
  prefer-rack: {workload.generate.training.topology: "preferred:rack"}
  # Kueue places the small jobs too, each on the fullest host that has room.
  packed: {quota.topology: [block, rack, host]}
  both:
    workload.generate.training.topology: "preferred:rack"
    quota.topology: [block, rack, host]
