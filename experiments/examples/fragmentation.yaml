# Small jobs spread over every node strand GPUs, and whole-node jobs wait beside them.
#
# The cluster is under half full. Kubernetes spreads pods by default.
version: 1
name: fragmentation
workload:
  generate:
    small:
      until: 2d
      every: exp(5m)
      duration: lognormal(median=1h, p95=4h)
      gpu: choice(1:75, 2:25)
      queue: small
    whole-node:
      until: 2d
      every: exp(1h)
      duration: lognormal(median=1h, p95=3h)
      gpu: 8
      queue: whole-node
nodes:
  a100: {count: 8, gpu: 8}
scheduler: {backfill: greedy, placement: spread}
starvation: {after: 2h}
variants:
  first-fit: {scheduler.placement: first-fit}
  best-fit: {scheduler.placement: best-fit}
  # A reservation empties a node for the job that is blocked.
  reserve: {scheduler.backfill: easy}
  # The same GPUs with no walls between them: the least waiting that placement could reach.
  one-pool: {gpus: 64, nodes: null}
