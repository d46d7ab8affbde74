// Package fleet tracks the machines of a cluster during a run: what is free on each,
// where a job's pods go, and what the machines cost. It does not decide which job
// goes next; package batch does.
//
// A job's [Request] becomes a [Demand], which has a [Need] for each set of equal
// pods and knows the pools that they may use. [Cluster.Place] turns a demand into
// a [Claim] on each node chosen. Backfill and preemption try things out with
// [Cluster.Give] and [Cluster.Take]; only [Cluster.Occupy] and [Cluster.Vacate]
// say that a job has really come or gone.
package fleet
