//go:build !linux || !(amd64 || arm64) || nocuda

package matmul

import "errors"

var driverNames []string

func blasPaths() []string { return nil }

func openCUDA(_, _ []string) (device, error) {
	return nil, errors.New("this build of gpuqsim cannot load CUDA, which takes 64-bit Linux and no nocuda tag")
}
