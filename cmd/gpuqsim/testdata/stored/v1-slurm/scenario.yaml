version: 1
name: preempt-qos
seed: 1
origin: 2026-12-25T04:37:28Z
workload:
  trace:
    - workload.csv
retry:
  limit: 0
  backoff: 0s
scheduler:
  order: multifactor
  backfill: slurm
  placement: slurm
  uptime: 30s
  default_queue: gpu
  queues:
    gpu:
      tier: 1
      priority: 1
  qos:
    normal:
      priority: 50
    low:
      priority: 10
    high:
      priority: 100
    scavenger:
      priority: 10
    urgent:
      priority: 100
      preempts:
        - scavenger
  fair_share:
    half_life: 7d
    algorithm: tree
    billing:
      cpu: 1
  multifactor:
    age: 0
    fair_share: 0
    qos: 1000
    queue: 0
    size: 0
    max_age: 7d
    period: 1m
  slurm:
    sched_interval: 1s
    bf_interval: 1s
    bf_resolution: 1s
    bf_window: 2h
    bf_max_job_test: 500
    preempt_reorder_count: 1
    cred_expire: 2m
nodes:
  n1-2:
    count: 2
    cpu: 32
    gpu: 4
    memory: 64Gi
preemption:
  policy: qos
  grace: 0s
  checkpoint: 0s
  then: requeue
startup:
  process: 0s
starvation:
  after: 15m
