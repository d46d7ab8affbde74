//go:build linux && (amd64 || arm64) && !nocuda

package matmul

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// The driver's results that have a cure of their own; see CUresult in cuda.h.
const (
	stubLibrary       = 34
	deviceUnavailable = 46
)

var blasStatusNames = map[int32]string{
	1: "NOT_INITIALIZED", 3: "ALLOC_FAILED", 7: "INVALID_VALUE", 8: "ARCH_MISMATCH", 11: "MAPPING_ERROR",
	13: "EXECUTION_FAILED", 14: "INTERNAL_ERROR", 15: "NOT_SUPPORTED", 16: "LICENSE_ERROR",
}

// cuda multiplies on the first visible GPU. Its context belongs to a thread, so
// the goroutine that opens it must be the one that uses and closes it.
type cuda struct {
	driver driverAPI
	blas   blasAPI

	model   string
	handle  uintptr
	a, b, c uint64
	size    int32
	host    []float32
	// undo releases what has been acquired, in the order of acquiring.
	undo []func() error
}

func openCUDA(drivers, blases []string) (device, error) {
	d := &cuda{}
	if err := openLibrary(drivers, d.driver.symbols()); err != nil {
		return nil, fmt.Errorf("the NVIDIA driver is missing (%w)", err)
	}
	runtime.LockOSThread()
	if err := d.open(blases); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *cuda) open(blases []string) error {
	var card int32
	result := d.driver.init(0)
	if result == stubLibrary {
		return errors.New("the libcuda that was loaded is the toolkit's stub, not the NVIDIA driver; take the stubs folder out of LD_LIBRARY_PATH, or install the driver")
	}
	err := d.check("cuInit", result)
	if err == nil {
		err = d.check("cuDeviceGet", d.driver.deviceGet(&card, 0))
	}
	if err != nil {
		return fmt.Errorf("the NVIDIA driver offers no GPU (%w); see nvidia-smi and CUDA_VISIBLE_DEVICES", err)
	}
	name := make([]byte, 256)
	if err := d.check("cuDeviceGetName", d.driver.deviceName(name, int32(len(name)), card)); err != nil {
		return err
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	d.model = string(name)

	// cuBLAS works in the primary context.
	var primary uintptr
	result = d.driver.retainContext(&primary, card)
	err = d.check("cuDevicePrimaryCtxRetain", result)
	if result == deviceUnavailable {
		return fmt.Errorf("%w: the card is in exclusive-process mode and another process has it, or is in prohibited mode; see nvidia-smi -q -d COMPUTE", err)
	} else if err != nil {
		return err
	}
	d.undo = append(d.undo, func() error { return d.check("cuDevicePrimaryCtxRelease", d.driver.releaseContext(card)) })
	if err := d.check("cuCtxSetCurrent", d.driver.setContext(primary)); err != nil {
		return err
	}
	return d.startBLAS(blases)
}

// startBLAS takes the first cuBLAS that starts. One may load and yet refuse an older driver or card.
func (d *cuda) startBLAS(names []string) error {
	var refusals []string
	for i, name := range names {
		if openLibrary(names[i:i+1], d.blas.symbols()) != nil {
			continue
		}
		err := checkBLAS("cublasCreate", d.blas.create(&d.handle))
		if err == nil {
			d.undo = append(d.undo, func() error { return checkBLAS("cublasDestroy", d.blas.destroy(d.handle)) })
			return nil
		}
		refusals = append(refusals, fmt.Sprintf("%s: %v", name, err))
	}
	if len(refusals) > 0 {
		return fmt.Errorf("cuBLAS cannot start (%s); version 13 needs driver 580 and a Turing card or later, so add version 12 for older ones", strings.Join(refusals, "; "))
	}
	return fmt.Errorf("cuBLAS is missing (%w); install it, set CUDA_HOME, or add its folder to LD_LIBRARY_PATH", openLibrary(names, d.blas.symbols()))
}

func (d *cuda) name() string { return d.model }

func (d *cuda) load(a, b []float32, size int) error {
	d.size, d.host = int32(size), make([]float32, len(a))
	for _, address := range []*uint64{&d.a, &d.b, &d.c} {
		if err := d.check("cuMemAlloc", d.driver.allocate(address, d.bytes())); err != nil {
			return fmt.Errorf("%w; the job needs %d MiB on the GPU, and less with a smaller size", err, 3*d.bytes()>>20)
		}
		d.undo = append(d.undo, func() error { return d.check("cuMemFree", d.driver.free(*address)) })
	}
	if err := errors.Join(d.upload(d.a, a), d.upload(d.b, b)); err != nil {
		return err
	}
	// The first product loads the kernels, which is start-up rather than work. It
	// is then wiped, so that only the timed products can pass the check.
	if err := d.multiply(context.Background()); err != nil {
		return err
	}
	return d.upload(d.c, d.host)
}

func (d *cuda) bytes() uintptr { return 4 * uintptr(len(d.host)) }

func (d *cuda) upload(to uint64, from []float32) error {
	return d.check("cuMemcpyHtoD", d.driver.upload(to, from, d.bytes()))
}

func (d *cuda) multiply(context.Context) error {
	const asIs = 0
	one, zero, n := float32(1), float32(0), d.size
	// cuBLAS is column-major, so it sees the transposes, and (AB)ᵀ = BᵀAᵀ.
	status := d.blas.sgemm(d.handle, asIs, asIs, n, n, n, &one, d.b, n, d.a, n, &zero, d.c, n)
	if err := checkBLAS("cublasSgemm", status); err != nil {
		return err
	}
	return d.check("cuCtxSynchronize", d.driver.synchronize())
}

func (d *cuda) product() ([]float32, error) {
	return d.host, d.check("cuMemcpyDtoH", d.driver.download(d.host, d.c, d.bytes()))
}

func (d *cuda) close() (err error) {
	defer runtime.UnlockOSThread()
	for _, release := range slices.Backward(d.undo) {
		err = errors.Join(err, release())
	}
	return err
}

func (d *cuda) check(call string, result int32) error {
	if result == 0 {
		return nil
	}
	var name *byte
	if d.driver.errorName(result, &name) != 0 || name == nil {
		return fmt.Errorf("%s: error %d", call, result)
	}
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(name), length)) != 0 {
		length++
	}
	return fmt.Errorf("%s: %s", call, unsafe.String(name, length))
}

func checkBLAS(call string, status int32) error {
	if status == 0 {
		return nil
	}
	if name, known := blasStatusNames[status]; known {
		return fmt.Errorf("%s: CUBLAS_STATUS_%s", call, name)
	}
	return fmt.Errorf("%s: status %d", call, status)
}
