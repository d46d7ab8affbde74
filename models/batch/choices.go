package batch

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// Choices lists the names that the key order, backfill or placement takes.
func (*Config) Choices(key string) []string {
	return map[string][]string{"order": namesOf(orders), "backfill": namesOf(backfill.Rules), "placement": fleet.PlacementNames()}[key]
}
