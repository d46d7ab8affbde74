package validate

import (
	"errors"

	"github.com/gpuqsim/gpuqsim/experiments/replay"
)

// A Result is a prediction beside the measured run, which the comparison calls recorded.
type Result struct {
	*replay.Comparison
	Calibration *Calibration `json:"calibration"`
	// Set is the calibration as scenario settings.
	Set map[string]string `json:"set"`
}

// Compare sets a prediction, as it was made, beside the complete run of its jobs.
func Compare(prediction *Prediction, measured *Measurement) (*Result, error) {
	if !measured.Complete {
		return nil, errors.New("a run that was stopped cannot be compared")
	}
	comparison, err := replay.Compare(prediction.Outcome, measured.Jobs)
	if err != nil {
		return nil, err
	}
	return &Result{Comparison: comparison, Calibration: prediction.Calibration, Set: prediction.settings()}, nil
}
