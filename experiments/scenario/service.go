package scenario

// serviceKeys holds the services and windows sections.
type serviceKeys struct{}

func serviceStage(*build) error { return nil }
