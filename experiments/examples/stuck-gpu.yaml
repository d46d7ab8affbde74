# Kueue: GPU jobs that cannot start slow down CPU jobs in the same queue, and what each remedy buys.
#
# One BestEffortFIFO queue has a CPU flavor and a GPU flavor. The GPUs are taken
# and 100 GPU jobs wait for them. Then 1,000 one-second CPU jobs go through 50
# slots. Each that ends wakes the stuck jobs, which are older and so tried first.
#
# The warm-up keeps the GPU jobs out of the figures, so the drain is that of the
# CPU jobs. API writes are those of the whole run.
#
# The baseline is today's release, which is slowed by its wake-up timer but not by
# the stuck jobs. To measure the remedies against the release that had the fault:
#
#   gpuqsim compare example:stuck-gpu --set quota.version=0.15
#
# The cost there is the 100 ms back-off after each failed cycle, not the writes, so
# the remedies that only save writes leave the drain as it is.
name: stuck-gpu
until: 15m
warmup: 39s
workload:
  generate:
    holder: {count: 1, duration: 1h, cpu: 8, gpu: 8}
    gate: {count: 1, duration: 40s, cpu: 50, gpu: 0}
    stuck: {count: 100, at: 3s, duration: 1s, cpu: 1, gpu: 1}
    quick: {count: 1000, at: 39.9s, duration: 1s, cpu: 1, gpu: 0}
quota:
  version: "0.19"
  queues:
    main:
      strategy: best-effort
      nominal:
        cpu-nodes: {cpu: 50, gpu: 0}
        gpu-nodes: {cpu: 8, gpu: 8}
variants:
  none-stuck: {workload.generate.stuck.count: 0}
  v0.15: {quota.version: "0.15"}
  v0.15-none-stuck: {quota.version: "0.15", workload.generate.stuck.count: 0}
  # The proposals of Kueue issue 8095, on the release that it was filed against.
  v0.15-constant-message: {quota.version: "0.15", quota.constant_message: true}
  v0.15-and-no-events: {quota.version: "0.15", quota.constant_message: true, quota.pending_events: false}
  v0.15-update-per-5s: {quota.version: "0.15", quota.update_interval: 5s}
  v0.15-look-ahead: {quota.version: "0.15", quota.look_ahead: 100}
  # The remedies that shipped, one at a time.
  v0.15-batched-wake-ups: {quota.version: "0.15", quota.requeue: 1s}
  v0.15-pacing-10ms: {quota.version: "0.15", quota.pacing: 10ms}
  v0.15-hashing: {quota.version: "0.15", quota.hashing: true}
  v0.15-300-qps: {quota.version: "0.15", quota.qps: 300, quota.burst: 500}
