// Package volcano predicts Volcano v1.15 for jobs that need all their pods. Volcano
// does quota and placement in one loop, so its [Gate] takes the scheduler's place.
//
// A job is Pending until the enqueue action lets it in, and then Inqueue; its pods
// exist from the next cycle on. A cycle runs the configured actions in order. Each
// action and each plugin has a file of its name, as in Volcano's pkg/scheduler, and
// tiers.go combines the plugins' answers. No cycle runs while nothing can change.
package volcano
