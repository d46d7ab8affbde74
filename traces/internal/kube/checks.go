package kube

import (
	"encoding/json"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// notNeeded is what Kueue's provisioning check says of a Workload for which it made no request.
const notNeeded = "the provisioning request is not needed"

// learnCheckDelays charges the time from the reservation of quota to the admission to each check
// of w. They run side by side, and the provisioning check does not stamp its own answer.
func (r *Reader) learnCheckDelays(w *Workload, reserved, admitted sim.Stamp) {
	for _, check := range w.Status.AdmissionChecks {
		if check.Message != notNeeded && reserved.Known && admitted.Known {
			r.checkDelays[check.Name] = append(r.checkDelays[check.Name], max(0, admitted.At-reserved.At))
		}
	}
}

// hintCheckDelays gives each AdmissionCheck in the files the median of its recorded delays.
func (r *Reader) hintCheckDelays() {
	for _, o := range r.trace.Objects {
		var check struct{ Metadata struct{ Name string } }
		if o.Kind != "AdmissionCheck" || json.Unmarshal(o.JSON, &check) != nil {
			continue
		}
		if delays := slices.Sorted(slices.Values(r.checkDelays[check.Metadata.Name])); len(delays) > 0 {
			r.trace.Hints = append(r.trace.Hints, trace.Hint{Path: "quota.checks[" + check.Metadata.Name + "].delay", Value: delays[len(delays)/2].String()})
		}
	}
}
