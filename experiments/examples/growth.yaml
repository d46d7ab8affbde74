# A cluster that serves today's jobs well: when does growth break it, and what should be bought?
#
# Training needs the large nodes. Small jobs run on either kind, and the small
# nodes cost less for each GPU.
version: 1
name: growth
replications: 1
currency: USD
workload:
  generate:
    training:
      until: 14d
      every: exp(90m)
      duration: lognormal(median=3h, p95=10h)
      limit: 2d
      gpu: 8
      queue: training
    small:
      until: 14d
      every: exp(4m)
      daily: [1, 3, 4, 2]
      duration: lognormal(median=30m, p95=3h)
      limit: 1d
      gpu: choice(1:80, 2:20)
      queue: small
nodes:
  a100: {count: 8, gpu: 8, cost: 16}
  l4: {count: 6, gpu: 4, cost: 3}
scheduler: {backfill: easy, placement: cheapest}
starvation: {after: 4h}
expect: ["wait.p95[queue=*] <= 1h"]
variants:
  one-large-node-fewer: {nodes.a100.count: 7}
