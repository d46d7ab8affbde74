# A home cluster overflows to two other sites, one slow and cheap, one fast and far.
#
# Jobs take the first pool that has room. Speeds are relative to the home GPUs.
version: 1
name: distributed-pools
workload:
  generate:
    portable:
      until: 2d
      every: exp(5m)
      duration: lognormal(median=30m, p95=2h)
      gpu: choice(1:60, 2:25, 4:15)
      queue: portable
    large-model:
      until: 2d
      every: exp(1h)
      duration: lognormal(median=1h, p95=3h)
      gpu: 8
      gpu_type: a100|h100
      queue: large-model
nodes:
  home: {count: 2, gpu: 8, gpu_type: a100, cost: 12}
  campus: {count: 4, gpu: 4, gpu_type: v100, cost: 3, speed: 0.5, dispatch: "uniform(1m, 3m)"}
  cloud: {count: 1, gpu: 8, gpu_type: h100, cost: 55, speed: 2, dispatch: "uniform(8m, 15m)"}
scheduler:
  backfill: easy
  queues: {portable: {}, large-model: {}}
starvation: {after: 2h}
variants:
  no-cloud: {nodes.cloud.count: 0}
  no-campus: {nodes.campus.count: 0}
  # Only the large jobs are worth the long way to the cloud.
  cloud-for-large: {scheduler.queues.portable.nodes: [home, campus]}
  # Data that is already there cuts the dispatch delay.
  staged-data: {nodes.cloud.dispatch: 1m, nodes.campus.dispatch: 10s}
  third-node-at-home: {nodes.home.count: 3, nodes.cloud.count: 0}
