// Package sim is the simulation kernel: a clock, an event queue and the life
// cycle of jobs. It holds no policy and does no I/O.
//
// A job passes through the gates of a [Config] in order, starts up and runs:
//
//	submit → dependencies → gates → container start → process start → run
//
// Every microsecond between its submit and its end is either spent running or
// charged to one [Cause].
//
// The events of one instant run in this order: ends and starts of jobs,
// configuration changes, arrivals, cancel requests, the gates' timers, and then
// the scheduling pass of each gate that asked for one, first gate first. Within
// a kind, events run in the order in which they were set.
package sim
