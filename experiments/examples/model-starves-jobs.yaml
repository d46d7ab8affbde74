# An on-demand model borrows nearly all GPU memory and keeps two small jobs out for 30 minutes.
#
# The 7B model takes 12,200 of 12,604 MiB. The jobs need 1,024 MiB each and rank below
# it, so they wait until an operator scales it to zero.
version: 1
name: model-starves-jobs
workload:
  generate:
    small:
      count: 2
      at: 27s
      duration: 5m
      limit: 10m        # counts from the start, so it never fires while they wait
      queue: general
      priority: 10
      gpu: 1
      example.com/gpu-memory: 1024Mi
quota:
  queues:
    general:
      cohort: card
      nominal: {gpu: 10, example.com/gpu-memory: 12604Mi}
      preemption: {within: lower-priority, reclaim: lower-priority}
    large-model:
      cohort: card
      nominal: {gpu: 0, example.com/gpu-memory: 0}
preemption: {grace: 4s, then: fail}   # an evicted pod fails, and its workflow tries again
retry: {limit: 2}
services:
  model-7b:
    queue: large-model
    priority: 500
    gpu: 1
    example.com/gpu-memory: 12200Mi
    at: 0s
    load: 20s
    idle: 1h
    shutdown: 4s
events:
  operator: {at: 30m27s, set: {services.model-7b.replicas: 0}}
variants:
  # Nobody steps in: the model goes an hour after its only request.
  reaper:
    events: null
  # A request every 20 minutes keeps it up, and the jobs out, for good.
  steady-traffic:
    events: null
    services.model-7b.requests: 20m
  # At this priority the jobs take the loan back.
  training-priority:
    events: null
    workload.generate.small.priority: 1000
  # Under the same steady traffic, a window stops the model at its next tick.
  gpu-window:
    events: null
    services.model-7b.requests: 20m
    workload.generate.small: {duration: 20m, limit: 30m}
    windows.run: {at: 2m, duration: 30m, tick: 5m}
  # Each model waits until the other is reaped. Jobs get in only between two turns.
  two-models:
    events: null
    services.model-7b.times: [90m]
    services.model-12b:
      {queue: large-model, priority: 500, gpu: 1, example.com/gpu-memory: 12200Mi, at: 10m, load: 30s, shutdown: 4s}
    workload.generate.later:
      {count: 1, at: 130m, duration: 5m, queue: general, priority: 10, gpu: 1, example.com/gpu-memory: 1024Mi}
  # The jobs run first. They are within their queue's own quota, so no policy lets the model evict them.
  wake-waits:
    events: null
    services.model-7b.at: 1m
    quota.queues.large-model.preemption: {reclaim: lower-priority, borrow: lower-priority}
  # From a queue with no quota of its own they only borrow, and the model pushes them out.
  wake-evicts:
    events: null
    services.model-7b.at: 1m
    quota.queues.large-model.preemption: {reclaim: lower-priority, borrow: lower-priority}
    quota.queues.scavenger: {cohort: card, nominal: {gpu: 0, example.com/gpu-memory: 0}}
    workload.generate.small.queue: scavenger
