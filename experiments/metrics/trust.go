package metrics

import "strings"

// The levels of trust in a model of a cluster.
const (
	TrustGood  = "good"
	TrustRough = "rough"
	TrustPoor  = "poor"
)

// muchHeld is the share of recorded waiting above which inferred holds make a what-if uncertain.
const muchHeld = 0.15

// A Trust says how far a model reproduced the history that it was held against.
type Trust struct {
	Level   string   `json:"level" key:"level" enum:"good,rough,poor"`
	Reasons []string `json:"reasons" key:"reasons"`
	// HeldShare is the part of the recorded waiting that was put down to inferred holds.
	HeldShare float64 `json:"held_share,omitempty" key:"held_share,omitzero" max:"1"`
	// FittedShare is the part of the mean wait, with a quarter more GPUs, that is due to inferred holds and lost capacity.
	FittedShare float64 `json:"fitted_share,omitempty" key:"fitted_share,omitzero" max:"1"`
}

// Defaults assumes the worst of a verdict that gives no level.
func (t *Trust) Defaults() { t.Level = TrustPoor }

// MuchHeld reports whether answers should also be given without the inferred holds.
func (t *Trust) MuchHeld() bool { return t != nil && t.HeldShare > muchHeld }

// String gives the verdict and its reasons as sentences.
func (t *Trust) String() string {
	return strings.TrimSpace("Trust: " + t.Level + ". " + strings.Join(t.Reasons, " "))
}
