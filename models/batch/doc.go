// Package batch is the scheduler gate. It orders the waiting jobs, lets some pass
// a blocked one by backfill, keeps to limits, preempts, and places jobs on the
// nodes of package nodes. With Slurm's settings it follows Slurm.
//
// The package holds the configuration and wires up the parts in models/internal:
// backlog has the waiting jobs, placed those on nodes, backfill the rules that move
// jobs from one to the other, and a controller says when. Start with [Gate.Pass].
package batch
