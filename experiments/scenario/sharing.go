package scenario

import "github.com/gpuqsim/gpuqsim/models/share"

func sharingStage(b *build) error {
	if b.cfg.Sharing == nil {
		return nil
	}
	var scheduler share.Splitter
	for _, gate := range b.gates {
		if splitter, ok := gate.(share.Splitter); ok {
			scheduler = splitter
		}
	}
	b.add(share.New(b.cfg.Sharing, scheduler))
	return nil
}
