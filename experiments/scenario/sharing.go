package scenario

// sharingKeys holds the sharing section.
type sharingKeys struct{}

func sharingStage(*build) error { return nil }
