version: 1
name: model-starves-jobs
seed: 1
workload:
  generate:
    small:
      count: 2
      at: 27s
      duration: 5m
      limit: 10m
      example.com/gpu-memory: 1024Mi
      gpu: 1
      queue: general
      priority: 10
retry:
  limit: 2
  backoff: 0s
quota:
  version: 0.19
  queues:
    general:
      cohort: card
      nominal:
        example.com/gpu-memory: 12604Mi
        gpu: 10
      preemption:
        within: lower-priority
        reclaim: lower-priority
    large-model:
      cohort: card
      nominal:
        example.com/gpu-memory: 0
        gpu: 0
preemption:
  grace: 4s
  checkpoint: 0s
  then: fail
startup:
  process: 0s
services:
  model-7b:
    queue: large-model
    priority: 500
    example.com/gpu-memory: 12200Mi
    gpu: 1
    pods: 1
    at: 0s
    load: 20s
    idle: 1h
    tick: 0s
    shutdown: 4s
    evicted: sleep
    replicas: 1
events:
  operator:
    at: 30m27s
    set:
      services.model-7b.replicas: 0
starvation:
  after: 15m
variants:
  reaper:
    events: null
  steady-traffic:
    events: null
    services.model-7b.requests: 20m
  training-priority:
    events: null
    workload.generate.small.priority: 1000
  gpu-window:
    events: null
    services.model-7b.requests: 20m
    workload.generate.small:
      duration: 20m
      limit: 30m
    windows.run:
      at: 2m
      duration: 30m
      tick: 5m
  two-models:
    events: null
    services.model-7b.times:
      - 90m
    services.model-12b:
      queue: large-model
      priority: 500
      gpu: 1
      example.com/gpu-memory: 12200Mi
      at: 10m
      load: 30s
      shutdown: 4s
    workload.generate.later:
      count: 1
      at: 130m
      duration: 5m
      queue: general
      priority: 10
      gpu: 1
      example.com/gpu-memory: 1024Mi
  wake-waits:
    events: null
    services.model-7b.at: 1m
    quota.queues.large-model.preemption:
      reclaim: lower-priority
      borrow: lower-priority
  wake-evicts:
    events: null
    services.model-7b.at: 1m
    quota.queues.large-model.preemption:
      reclaim: lower-priority
      borrow: lower-priority
    quota.queues.scavenger:
      cohort: card
      nominal:
        gpu: 0
        example.com/gpu-memory: 0
    workload.generate.small.queue: scavenger
