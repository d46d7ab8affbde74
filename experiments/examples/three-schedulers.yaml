# The same nodes, teams and jobs under Kueue (the baseline), Slurm and Volcano.
#
# Each gives vision half of the cluster and the other teams a quarter, lends what
# is idle, and lets inference go first, in the way that its users would.
version: 1
name: three-schedulers
workload:
  generate:
    training:
      until: 7d
      every: exp(100m)
      duration: lognormal(median=2h, p95=6h)
      limit: 24h
      pods: choice(1:50, 2:35, 4:15)
      gpu: 8
      queue: vision
      account: vision
    tuning:
      until: 7d
      every: exp(3h)
      burst: 32
      duration: lognormal(median=45m, p95=2h)
      limit: 8h
      gpu: 2
      queue: speech
      account: speech
    inference:
      until: 7d
      every: exp(4m)
      duration: lognormal(median=20m, p95=1h)
      limit: 6h
      gpu: choice(1:70, 2:20, 4:10)
      queue: product
      account: product
      priority: 100
nodes:
  h100: {count: 12, gpu: 8}
preemption: {grace: 30s, checkpoint: 30m}
starvation: {after: 4h}

# One cohort whose members take their quota back, with pods placed by topology.
quota:
  topology: [host]
  queues:
    vision: {cohort: lab, nominal: {gpu: 48}, preemption: {reclaim: any}}
    speech: {cohort: lab, nominal: {gpu: 24}, preemption: {reclaim: any}}
    product: {cohort: lab, nominal: {gpu: 24}, preemption: {reclaim: any}}

variants:
  # Fair share and age set the priority, backfill plans by time limits, and nobody is evicted.
  slurm:
    quota: null
    preemption: null
    scheduler:
      order: multifactor
      backfill: slurm
      placement: slurm
      slurm: {}
      multifactor: {fair_share: 10000, age: 1000, queue: 10000}
      fair_share: {billing: {gpu: 1}}
      queues: {vision: {priority: 1}, speech: {priority: 1}, product: {priority: 10}}
      accounts: {vision: {shares: 2}, speech: {shares: 1}, product: {shares: 1}}
  # The capacity plugin lends and reclaims, and binpack keeps whole nodes free.
  volcano:
    quota: null
    volcano:
      actions: [allocate, reclaim, backfill]
      tiers: [[priority, gang, conformance], [drf, predicates, capacity, nodeorder, binpack]]
      plugins: {binpack: {weight: 10, resources: {gpu: 5}}}
      queues:
        vision: {deserved: {gpu: 48}}
        speech: {deserved: {gpu: 24}}
        product: {deserved: {gpu: 24}, priority: 1}
