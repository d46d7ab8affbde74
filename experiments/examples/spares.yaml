# A training run needs all 128 of its nodes, so each failure stops it until a repair.
#
# Nodes fail about as often as Meta reports: 6.5 times per thousand node-days
# (Kokolis et al., 2024). The variants add spares, and save more or less often.
version: 1
name: spares
currency: USD
workload:
  generate:
    training: {count: 1, pods: 128, gpu: 8, duration: 30d}
nodes:
  h100:
    count: 128
    gpu: 8
    cost: 24
    mtbf: 150d
    repair: lognormal(median=6h, p95=3d)
preemption: {checkpoint: 30m, checkpoint_cost: 2m}
# A restart loads the model and its last checkpoint.
startup: {process: 10m}
starvation: {after: 1d}
variants:
  one-spare: {nodes.h100.count: 129}
  three-spares: {nodes.h100.count: 131}
  three-spares-rare-saves: {nodes.h100.count: 131, preemption.checkpoint: 80m}
