//go:build linux && (amd64 || arm64) && !nocuda

package matmul

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebitengine/purego"
)

// The libraries, by the names that the dynamic loader is asked for in turn.
var (
	driverNames = []string{"libcuda.so.1", "libcuda.so"}
	blasNames   = []string{"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"}
)

// blasPaths lists every cuBLAS to try: those that the loader finds, then those of
// the toolkit, of conda and of pip's wheels.
func blasPaths() []string {
	var folders, pythons []string
	for _, toolkit := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"), "/usr/local/cuda"} {
		if toolkit != "" {
			folders = append(folders, toolkit+"/lib64", toolkit+"/lib", toolkit+"/targets/*/lib")
		}
	}
	pythons = append(pythons, os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	if python, err := exec.LookPath("python3"); err == nil {
		pythons = append(pythons, filepath.Dir(filepath.Dir(python)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		pythons = append(pythons, home+"/.local")
	}
	for _, prefix := range append(pythons, "/usr/local") {
		if prefix != "" {
			folders = append(folders, prefix+"/lib*/python3*/*-packages/nvidia/cu*/lib")
		}
	}
	paths := slices.Clone(blasNames)
	for _, folder := range folders {
		for _, name := range blasNames {
			found, _ := filepath.Glob(filepath.Join(folder, name)) // a bad pattern finds nothing
			paths = append(paths, found...)
		}
	}
	return paths
}

// driverAPI is the part of the CUDA driver API that the job calls. Each function returns a CUresult.
type driverAPI struct {
	init           func(flags uint32) int32
	errorName      func(result int32, name **byte) int32
	deviceGet      func(device *int32, ordinal int32) int32
	deviceName     func(name []byte, length, device int32) int32
	retainContext  func(context *uintptr, device int32) int32
	releaseContext func(device int32) int32
	setContext     func(context uintptr) int32
	synchronize    func() int32
	allocate       func(address *uint64, bytes uintptr) int32
	free           func(address uint64) int32
	upload         func(to uint64, from []float32, bytes uintptr) int32
	download       func(to []float32, from uint64, bytes uintptr) int32
}

// blasAPI is the part of cuBLAS that the job calls. Each function returns a cublasStatus_t.
type blasAPI struct {
	create  func(handle *uintptr) int32
	destroy func(handle uintptr) int32
	sgemm   func(handle uintptr, transA, transB, m, n, k int32, alpha *float32,
		a uint64, lda int32, b uint64, ldb int32, beta *float32, c uint64, ldc int32) int32
}

// The headers map the plain names to these "_v2" ones; the plain symbols take 32-bit sizes.
func (api *driverAPI) symbols() []symbol {
	return []symbol{
		{"cuInit", &api.init},
		{"cuGetErrorName", &api.errorName},
		{"cuDeviceGet", &api.deviceGet},
		{"cuDeviceGetName", &api.deviceName},
		{"cuDevicePrimaryCtxRetain", &api.retainContext},
		{"cuDevicePrimaryCtxRelease_v2", &api.releaseContext},
		{"cuCtxSetCurrent", &api.setContext},
		{"cuCtxSynchronize", &api.synchronize},
		{"cuMemAlloc_v2", &api.allocate},
		{"cuMemFree_v2", &api.free},
		{"cuMemcpyHtoD_v2", &api.upload},
		{"cuMemcpyDtoH_v2", &api.download},
	}
}

func (api *blasAPI) symbols() []symbol {
	return []symbol{
		{"cublasCreate_v2", &api.create},
		{"cublasDestroy_v2", &api.destroy},
		{"cublasSgemm_v2", &api.sgemm},
	}
}

type symbol struct {
	name     string
	function any
}

// openLibrary loads the first of the names that exists, and binds the symbols.
// The library stays loaded: CUDA's are not safe to unload.
func openLibrary(names []string, symbols []symbol) error {
	var reason error
	for _, name := range names {
		library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			return bind(name, library, symbols)
		}
		// A library that is there but cannot load says more than one that is absent.
		if reason == nil || !strings.HasPrefix(err.Error(), name+": cannot open") {
			reason = err
		}
	}
	return reason
}

func bind(name string, library uintptr, symbols []symbol) error {
	for _, s := range symbols {
		address, err := purego.Dlsym(library, s.name)
		if err != nil {
			return fmt.Errorf("%s has no %s; CUDA 11 or later is needed", name, s.name)
		}
		purego.RegisterFunc(s.function, address)
	}
	return nil
}
