version: 1
name: workflows
seed: 1
origin: 2026-12-25T04:28:48Z
workload:
  trace:
    - workload.csv
lock:
  limit: 1
  level: template
  requeue: 10s
  notify: 1s
  cancel: terminate
retry:
  limit: 2
  backoff: 15s
preemption:
  grace: 0s
  checkpoint: 0s
  then: requeue
startup:
  process: 0s
starvation:
  after: 15m
