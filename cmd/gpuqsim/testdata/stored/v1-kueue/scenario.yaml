version: 1
name: cluster
seed: 1
workload:
  trace:
    - workload.csv
retry:
  limit: 0
  backoff: 0s
quota:
  version: 0.19
  flavors:
    a100: {}
  cohorts:
    company:
      nominal:
        a100:
          gpu: 2
    research:
      parent: company
      nominal:
        a100:
          gpu: 0
      borrowing_limit:
        a100:
          gpu: 2
    product:
      parent: company
  queues:
    vision:
      cohort: research
      strategy: best-effort
      nominal:
        a100:
          gpu: 2
      preemption:
        within: never
        reclaim: any
        borrow: never
      fungibility:
        borrow: stop
        preempt: next
      stop: none
    speech:
      cohort: research
      strategy: best-effort
      nominal:
        a100:
          gpu: 2
      preemption:
        within: never
        reclaim: any
        borrow: never
      fungibility:
        borrow: stop
        preempt: next
      stop: none
    serving:
      cohort: product
      strategy: best-effort
      nominal:
        a100:
          gpu: 4
      preemption:
        within: never
        reclaim: any
        borrow: never
      fungibility:
        borrow: stop
        preempt: next
      stop: none
  local_queues:
    vision/vision:
      queue: vision
    speech/speech:
      queue: speech
    serving/serving:
      queue: serving
preemption:
  grace: 0s
  checkpoint: 0s
  then: requeue
startup:
  process: 0s
starvation:
  after: 15m
