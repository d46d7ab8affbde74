# Four teams share GPUs under Kueue: how few will do, and how should the quota be split?
#
# Every team has the same quota today, though their needs differ. A team may
# borrow what the others leave idle, and gets its own back by preemption.
version: 1
name: quota-split
replications: 1
workload:
  generate:
    vision:
      until: 21d
      every: exp(1h)
      duration: lognormal(median=90m, p95=8h)
      gpu: choice(2:50, 4:30, 8:20)
      queue: vision
    language:
      until: 21d
      every: exp(4h)
      duration: lognormal(median=5h, p95=16h)
      pods: choice(1:60, 2:40)
      gpu: 8
      queue: language
    speech:
      until: 21d
      every: exp(8h)
      burst: 12
      duration: lognormal(median=40m, p95=2h)
      gpu: 1
      queue: speech
    product:
      until: 21d
      every: exp(20m)
      daily: [1, 4, 5, 2]
      duration: lognormal(median=15m, p95=1h)
      gpu: choice(1:80, 2:20)
      queue: product
quota:
  queues:
    "*": {cohort: all, nominal: {gpu: 16}, preemption: {reclaim: any}}
preemption: {checkpoint: 30m}
starvation: {after: 4h}
variants:
  no-borrowing: {quota.queues.*.cohort: null, quota.queues.*.preemption: null}
