# Three kinds of CI runner, of which the one with the lowest price is not the cheapest.
#
# Prices are per hour, and speeds relative to the L4. A runner is paid for while it
# boots, does one job and goes.
version: 1
name: cheapest-runners
currency: USD
workload:
  generate:
    ci:
      until: 7d
      every: exp(4m)
      duration: lognormal(median=20m, p95=1h)
      gpu: 1
nodes:
  t4: {gpu: 1, cost: 0.53, speed: 0.5, autoscale: {preset: arc, boot: 3m, max: 32}}
  l4: {gpu: 1, cost: 0.80, speed: 1, autoscale: {preset: arc, boot: 3m, max: 8}}
  a100: {gpu: 1, cost: 3.70, speed: 2.5, autoscale: {preset: arc, boot: 3m, max: 4}}
variants:
  cheapest: {scheduler.placement: cheapest}
  fastest: {scheduler.placement: fastest}
