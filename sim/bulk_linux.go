package sim

import (
	"syscall"
	"unsafe"
)

// preferHugePages asks for large pages behind a large, untouched slice. Faulting a
// million jobs in 4 KiB at a time takes a quarter of a run.
func preferHugePages[T any](s []T) {
	const worthwhile = 8 << 20
	if size := len(s) * int(unsafe.Sizeof(s[0])); size >= worthwhile {
		start := unsafe.Pointer(unsafe.SliceData(s))
		skip := int(-uintptr(start) % uintptr(syscall.Getpagesize()))
		_ = syscall.Madvise(unsafe.Slice((*byte)(start), size)[skip:], syscall.MADV_HUGEPAGE) // it is only advice
	}
}
