# 30 ClusterQueues in 3 cohorts share 512 GPUs of two flavors, with preemption by
# priority inside each queue and reclaim of what was lent. Jobs name the queues
# q0 to q29 and the priorities 0 to 2.
name: kueue
quota:
  queues:
    q0: {cohort: c0, nominal: {a100: {gpu: 10}, h100: {gpu: 8}}, preemption: &preemption {within: lower-priority, reclaim: any}}
    q1: {cohort: c1, nominal: {a100: {gpu: 10}, h100: {gpu: 8}}, preemption: *preemption}
    q2: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q3: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q4: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q5: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q6: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q7: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q8: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q9: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q10: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q11: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q12: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q13: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q14: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q15: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q16: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q17: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q18: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q19: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q20: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q21: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q22: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q23: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q24: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q25: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q26: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q27: {cohort: c0, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q28: {cohort: c1, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
    q29: {cohort: c2, nominal: {a100: {gpu: 9}, h100: {gpu: 8}}, preemption: *preemption}
preemption: {checkpoint: 10m}
