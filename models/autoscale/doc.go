// Package autoscale models pools whose machines are launched for waiting jobs
// and removed when idle. One mechanism, with presets, stands for PyTorch's runner
// scaler, actions-runner-controller, cluster-autoscaler and Karpenter.
//
// It is no gate: the scheduler, batch or volcano, places jobs, and shows the
// [Scaler] those that are left waiting. Start with [Scaler.Pass]. It gives each
// waiting pod a seat, which is the room that it is expected to get on a ready or
// booting machine (packing.go). A pool's trigger then launches machines: for the
// pods without a seat (level.go), or one for each request (edge.go). A launch
// goes to a source, which may refuse it and back off (source.go).
//
// Waiting jobs that ask the same form a class, and classes that may use the same
// pools form a lane, whose jobs share one cause of waiting (queue.go).
package autoscale
