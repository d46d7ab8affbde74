# Eight 5-second jobs behind an Argo semaphore of 1: why do they take 2.7 minutes?
#
# The lock's timers are Argo's defaults and the start-up times are a lab's measured
# ranges. No hand-off time is given: it follows from the timers.
version: 1
name: lock-baseline
workload:
  generate:
    job: {count: 8, duration: 5s}
lock: {limit: 1, requeue: 10s, notify: 1s}
startup:
  container: uniform(2s, 3s)
  process: uniform(3s, 4s)
variants:
  limit-2: {lock.limit: 2}
  limit-4: {lock.limit: 4}
  requeue-2s: {lock.requeue: 2s}
  # No controller delay at all. What is left of the gap between jobs is start-up.
  ideal-handoff: {lock.handoff: 0s}
