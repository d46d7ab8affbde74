# Eight short jobs on one shared card, to run for real with gpuqsim validate.
#
# In the model a higher limit buys only the hand-offs and start-ups, since the jobs
# then share the card. validate replaces these figures with what its probes measure.
version: 1
name: matmul-batch
workload:
  generate:
    job: {count: 8, duration: 2s}
lock: {limit: 1, handoff: 0.1s}
startup: {process: 0.5s}
sharing: {cards: 1}
variants:
  limit-2: {lock.limit: 2}
  limit-4: {lock.limit: 4}
