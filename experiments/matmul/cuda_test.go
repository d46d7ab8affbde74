//go:build linux && (amd64 || arm64) && !nocuda

package matmul

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type standIn struct {
	path           []string
	fail           func(function string, code, spare int32)
	held, products func() int32
}

func buildStandIn(t *testing.T) *standIn {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		missing(t, "there is no C compiler (cc) to build the stand-in library with")
	}
	s := &standIn{path: []string{filepath.Join(t.TempDir(), "libstandin.so")}}
	out, err := exec.Command(compiler, "-shared", "-fPIC", "-Wall", "-o", s.path[0], "testdata/standin.c").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	controls := []symbol{{"standInFail", &s.fail}, {"standInHeld", &s.held}, {"standInProducts", &s.products}}
	if err := openLibrary(s.path, controls); err != nil {
		t.Fatal(err)
	}
	return s
}

func runWith(t *testing.T, drivers, blases []string) (Report, error) {
	open := func() (device, error) { return openCUDA(drivers, blases) }
	return run(t.Context(), Options{Backend: CUDA, Size: 33, Repeat: 3}, open)
}

func TestCUDAMultipliesRowMajorMatricesAndCleansUp(t *testing.T) {
	s := buildStandIn(t)
	r, err := runWith(t, append([]string{"libabsent.so"}, s.path...), s.path)
	if err != nil || r.Outcome != Succeeded || r.Backend != CUDA || r.Device != "Stand-in GPU" {
		t.Errorf("%+v, %v", r, err)
	}
	if s.products() != 4 || s.held() != 0 {
		t.Errorf("%d products and %d things held, want a warm-up, 3 products and nothing held", s.products(), s.held())
	}
}

func TestCUDAErrorsAreNamedAndLeaveNothingHeld(t *testing.T) {
	s := buildStandIn(t)
	for _, c := range []struct {
		function    string
		code, spare int32
		want        string
	}{
		{"cuInit", 100, 0, "offers no GPU (cuInit: CUDA_ERROR_NO_DEVICE)"},
		{"cuInit", 34, 0, "the toolkit's stub"},
		{"cuDevicePrimaryCtxRetain", 46, 0, "exclusive-process mode"},
		{"cuDeviceGet", 101, 0, "cuDeviceGet: error 101"},
		{"cuDeviceGetName", 1, 0, "cuDeviceGetName: error 1"},
		{"cuDevicePrimaryCtxRetain", 2, 0, "cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY"},
		{"cuCtxSetCurrent", 201, 0, "cuCtxSetCurrent: error 201"},
		{"cublasCreate_v2", 3, 0, "cublasCreate: CUBLAS_STATUS_ALLOC_FAILED"},
		{"cuMemAlloc_v2", 2, 2, "cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY"},
		{"cuMemcpyHtoD_v2", 700, 1, "cuMemcpyHtoD: error 700"},
		{"cublasSgemm_v2", 13, 2, "cublasSgemm: CUBLAS_STATUS_EXECUTION_FAILED"},
		{"cublasSgemm_v2", 99, 0, "cublasSgemm: status 99"},
		{"cuCtxSynchronize", 719, 1, "cuCtxSynchronize: error 719"},
		{"cuMemcpyDtoH_v2", 700, 0, "cuMemcpyDtoH: error 700"},
		{"cuMemFree_v2", 1, 0, "cuMemFree: error 1"},
		// It claims success, but does nothing after the warm-up.
		{"cublasSgemm_v2", 0, 1, "the product is wrong"},
	} {
		s.fail(c.function, c.code, c.spare)
		if _, err := runWith(t, s.path, s.path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s fails: got %v, want %q", c.function, err, c.want)
		}
		if s.held() != 0 {
			t.Fatalf("%s fails: %d things are still held", c.function, s.held())
		}
	}
}

func TestCUDATriesTheNextCuBLASWhenOneCannotStart(t *testing.T) {
	older, newer := buildStandIn(t), buildStandIn(t)
	newer.fail("cublasCreate_v2", 1, 0)
	r, err := runWith(t, older.path, append(newer.path, older.path...))
	if err != nil || r.Outcome != Succeeded || older.products() != 4 || older.held() != 0 {
		t.Errorf("%+v, %v", r, err)
	}
	_, err = runWith(t, older.path, newer.path)
	if err == nil || !strings.Contains(err.Error(), "NOT_INITIALIZED); version 13 needs driver 580") {
		t.Errorf("with no other to try: %v", err)
	}
}

func TestCUDAFindsCuBLASInToolkitsAndWheels(t *testing.T) {
	for variable, file := range map[string]string{
		"CUDA_HOME":    "lib64/libcublas.so.12",
		"CUDA_PATH":    "targets/x86_64-linux/lib/libcublas.so.11",
		"CONDA_PREFIX": "lib/libcublas.so.12",
		"VIRTUAL_ENV":  "lib/python3.12/site-packages/nvidia/cublas/lib/libcublas.so.12",
		"HOME":         ".local/lib/python3.13/site-packages/nvidia/cu13/lib/libcublas.so.13",
	} {
		t.Setenv(variable, t.TempDir())
		path := filepath.Join(os.Getenv(variable), file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(blasPaths(), path) {
			t.Errorf("$%s/%s is not among %q", variable, file, blasPaths())
		}
	}
}

// tf32 rounds its inputs to 10 bits, as tensor cores do.
type tf32 struct{ cpu }

func (d *tf32) load(a, b []float32, size int) error {
	a, b = slices.Clone(a), slices.Clone(b)
	for _, m := range [][]float32{a, b} {
		for i, x := range m {
			m[i] = math.Float32frombits((math.Float32bits(x) + 1<<12) >> 13 << 13)
		}
	}
	return d.cpu.load(a, b, size)
}

func TestCUDANamesTF32(t *testing.T) {
	_, err := run(t.Context(), Options{Backend: CUDA, Size: 256, Repeat: 1}, func() (device, error) { return &tf32{}, nil })
	if err == nil || !strings.Contains(err.Error(), "TF32") {
		t.Errorf("got %v", err)
	}
}

func TestCUDASaysWhichLibraryIsMissing(t *testing.T) {
	s, absent := buildStandIn(t), []string{"libabsent.so"}
	for want, libraries := range map[string][2][]string{
		"the NVIDIA driver is missing (libabsent.so": {absent, s.path},
		"cuBLAS is missing (libabsent.so":            {s.path, absent},
		"libc.so.6 has no cublasCreate_v2":           {s.path, {"libc.so.6"}},
	} {
		if _, err := runWith(t, libraries[0], libraries[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRealCuBLASHasEverySymbol(t *testing.T) {
	var names []string
	for _, name := range blasNames {
		names = append(names, filepath.Join(os.Getenv("GPUQSIM_CUBLAS_DIR"), name))
	}
	if err := openLibrary(names, nil); err != nil {
		missing(t, "cuBLAS is neither on the library path nor in GPUQSIM_CUBLAS_DIR: "+err.Error())
	}
	var api blasAPI
	if err := openLibrary(names, api.symbols()); err != nil {
		t.Fatal(err)
	}
	// This call needs no GPU to be refused, and so shows that a status comes back.
	err := checkBLAS("cublasDestroy", api.destroy(0))
	if err == nil || !strings.Contains(err.Error(), "NOT_INITIALIZED") {
		t.Errorf("destroying no handle: %v", err)
	}
}
