// Package batch is the scheduler gate. It orders the waiting jobs, lets some pass
// a blocked one by backfill, keeps to limits, preempts, and places jobs on the
// nodes of package nodes. With Slurm's settings it follows Slurm 22.05.
//
// No pass may cost as much as the backlog, so like jobs are grouped:
//
//   - A class is the jobs that ask the same of the nodes. If one does not fit,
//     none does, and they share the clock that names their cause of waiting.
//   - A lane is the jobs of a class that also have the same queue, limits and
//     fair share. Their order among themselves never changes.
//   - A blend is a class whose jobs differ in CPU and memory, for when there are
//     too many classes. A job's row is the lane that it really waits in: that
//     of a blend, or one that it shares with its like.
//   - A toll is what each job of a lane adds to the counter of a limit.
//
// Start with [Gate.Pass]. It puts new jobs in their rows, and runs one rule of
// backfill.go, which takes jobs in order from a merge of the rows (walk.go) and
// starts those that it may (placed.go). Then attribute.go names the cause of
// every wait, and the autoscaler, if there is one, has its turn.
//
// Reservations are in plan.go, and for Slurm's backfill in timetable.go. Orders
// are listed in order.go. When Slurm's passes run is decided in slurm.go.
package batch
