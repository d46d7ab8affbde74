# The same lock with jobs that hold the GPU for 30 s more, one of them cancelled mid-run.
#
# Argo starts eight jobs of one second in the order 1, 2, 8, 7, ..., so the last one
# submitted is the third to start.
version: 1
name: lock-hold
workload:
  generate:
    job: {count: 7, duration: 35s}
    cancelled: {count: 1, duration: 35s, cancel: 128s}
lock: {limit: 1, requeue: 10s, notify: 1s, cancel: terminate}
startup:
  container: uniform(2s, 3s)
  process: uniform(3s, 4s)
variants:
  limit-2: {lock.limit: 2}
  requeue-2s: {lock.requeue: 2s}
  # Deleting a workflow frees its slot at once; terminating waits for two timers.
  cancel-by-delete: {lock.cancel: delete}
