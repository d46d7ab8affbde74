package matmul

import _ "embed" // for the script

//go:embed pytorch_job.py
var pyTorchScript string

// PyTorchScript returns the job as a Python program, which also runs a tiny
// language model. It takes the same flags and prints the same report.
func PyTorchScript() string { return pyTorchScript }
