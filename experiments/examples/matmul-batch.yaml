# Eight short jobs on one shared card, to run for real with gpuqsim validate.
#
# Each multiplies for a second, and then holds the card for another. A higher limit
# overlaps the holds, hand-offs and start-ups, but the busy parts share the card.
# validate replaces the lock's and start-up's figures with what its probes measure.
version: 1
name: matmul-batch
workload:
  generate:
    job: {count: 8, duration: 2s, hold: 1s}
lock: {limit: 1, handoff: 0.1s}
startup: {process: 0.5s}
sharing: {cards: 1}
variants:
  limit-2: {lock.limit: 2}
  limit-4: {lock.limit: 4}
