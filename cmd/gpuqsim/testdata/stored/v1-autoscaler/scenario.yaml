version: 1
name: autoscaled-runners
seed: 1
workload:
  generate:
    ci:
      count: 29
      duration: 25m
      gpu: 1
retry:
  limit: 0
  backoff: 0s
nodes:
  runners:
    gpu: 1
    cost: 1.2
    autoscale:
      boot: 12m
      setup: 0s
      stretch: 1
      min: 0
      spare: 0
      max: 10
preemption:
  grace: 0s
  checkpoint: 0s
  then: requeue
startup:
  process: 0s
starvation:
  after: 15m
variants:
  cautious-scaler:
    nodes.runners.autoscale:
      max: none
      ephemeral: true
      scan: 10m
      batch: 5
  cloud-shortage:
    nodes.runners.autoscale:
      max: none
      cloud:
        0s: 0
        48m: 100
      backoff: 5m
