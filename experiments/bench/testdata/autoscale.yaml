# 512 GPUs at most, on 8-GPU nodes that cluster-autoscaler launches and removes.
nodes:
  cloud:
    gpu: 8
    autoscale: {preset: cluster-autoscaler, boot: 4m, max: 64}
