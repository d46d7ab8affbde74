// Package testbed starts real servers for end-to-end tests on Linux: a one-node Slurm,
// a Kubernetes API server and Prometheus. They run as an ordinary user, listen on
// free loopback ports only, and are stopped by process id when the test ends.
//
// A test whose programs are missing is skipped, unless GPUQSIM_REQUIRE_TOOLS is 1.
package testbed
