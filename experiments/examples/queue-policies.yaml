# FIFO, priority, fair share, tiered queues and preemption on one mix of training, tuning and inference.
#
# Bursts of tuning fill the cluster, and a policy mostly decides who does the
# waiting. Priority helps inference and starves tuning, which ranks lowest.
version: 1
name: queue-policies
workload:
  generate:
    training:
      until: 3d
      every: exp(3h)
      duration: lognormal(median=2h, p95=6h)
      pods: choice(1:70, 2:30)
      gpu: 8
      queue: batch
      account: research
      priority: 1
    tuning:
      until: 3d
      every: exp(4h)
      burst: 24
      duration: lognormal(median=45m, p95=2h)
      gpu: 2
      queue: batch
      account: automl
      priority: 0
    notebooks:
      until: 3d
      every: exp(40m)
      duration: lognormal(median=30m, p95=2h)
      gpu: 1
      queue: interactive
      account: research
      priority: 2
    inference:
      until: 3d
      every: exp(10m)
      duration: lognormal(median=8m, p95=30m)
      gpu: choice(1:80, 2:20)
      queue: urgent
      account: product
      priority: 3
nodes:
  a100: {count: 4, gpu: 8}
scheduler:
  order: fifo
  placement: best-fit
  queues: {urgent: {}, interactive: {}, batch: {}}
starvation: {after: 4h}
variants:
  priority: {scheduler.order: priority}
  # Half an hour of waiting is worth one point, so tuning gets its turn.
  ageing: {scheduler.order: priority, scheduler.ageing: 30m}
  fair-share: {scheduler.order: fair-share, scheduler.fair_share.half_life: 12h}
  backfill: {scheduler.backfill: easy}
  # Batch work may never fill the cluster, which keeps room for the other queues.
  queues:
    scheduler.queues.urgent.tier: 2
    scheduler.queues.interactive.tier: 1
    scheduler.queues.batch.limit.gpu: 28
  preemptive:
    scheduler.order: priority
    preemption: {policy: priority, grace: 30s, checkpoint: 15m}
