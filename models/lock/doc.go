// Package lock models the semaphores and mutexes of Argo Workflows, with the
// controller's timers, and a plain lock that hands over after a fixed delay.
//
// Each job is a workflow, which waits in the queue of every semaphore that it
// needs and holds its slots for some time after the job has ended. locks.go
// keeps the queues and slots. A driver decides when they change: argo.go by
// the controller's visits, and plain.go at once or after the delay. Before its
// locks a job passes the limits of parallelism.go; hold.go lets jobs share a slot.
package lock
