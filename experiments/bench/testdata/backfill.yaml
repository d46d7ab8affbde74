# 1,000 nodes of 8 GPUs, shared among accounts and their users, with EASY backfill.
version: 1
name: backfill
nodes:
  a100: {count: 1000, gpu: 8}
scheduler: {order: fair-share, backfill: easy}
