package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The resources that have a short name.
const (
	GPU    = "gpu"
	CPU    = "cpu"
	Memory = "memory"
)

// OneGPU is the amount of one whole GPU.
const OneGPU int64 = 1000

// MaxAmount bounds an amount, and a job's total of one resource.
const MaxAmount int64 = 1 << 60

// A Quantity is a number of whole units (GPUs, cores, bytes) as a user wrote it.
// The simulation counts in amounts; see Amount.
type Quantity float64

var suffixed = regexp.MustCompile(`^([0-9]*\.?[0-9]+) ?(m|k|[KMGTPE]i?)B?$`)

// ParseQuantity reads a number that is not negative, with or without a
// Kubernetes suffix: "0.5", "500m", "12604Mi", "16 GiB".
func ParseQuantity(text string) (Quantity, error) {
	text = strings.TrimSpace(text)
	v, ok := parseNumber(text)
	if parts := suffixed.FindStringSubmatch(text); !ok && parts != nil && len(text) < 40 {
		suffix := parts[2]
		if suffix == "K" {
			suffix = "k"
		}
		q, err := resource.ParseQuantity(parts[1] + suffix)
		v, ok = q.AsFloat64Slow(), err == nil && !strings.HasSuffix(text, "mB")
	}
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not a quantity; write a number such as 2 or 0.5, or a size such as 500m or 16Gi", text)
	case v < 0:
		return 0, fmt.Errorf("%q is negative; write 0 or more", text)
	case v > float64(MaxAmount):
		return 0, fmt.Errorf("%q is past the limit of 1Ei; check its unit", text)
	}
	return Quantity(math.Abs(v)), nil
}

// String writes q exactly, in a form that ParseQuantity reads back.
func (q Quantity) String() string {
	for i, suffix := range []string{"Ti", "Gi", "Mi"} {
		size := math.Ldexp(1, 40-10*i)
		if n := float64(q) / size; n >= 1 && n == math.Trunc(n) {
			return strconv.FormatFloat(n, 'f', -1, 64) + suffix
		}
	}
	return strconv.FormatFloat(float64(q), 'f', -1, 64)
}

// MarshalText implements encoding.TextMarshaler.
func (q Quantity) MarshalText() ([]byte, error) { return []byte(q.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (q *Quantity) UnmarshalText(text []byte) (err error) {
	*q, err = ParseQuantity(string(text))
	return err
}

// Resource returns the one name of a resource: "gpu" for "nvidia.com/gpu".
func Resource(name string) string {
	if name == "nvidia.com/gpu" {
		return GPU
	}
	return name
}

// inBytes tells the resources that are counted whole. All others are counted in
// thousandths, which would overflow for a cluster's worth of bytes.
func inBytes(name string) bool {
	return strings.Contains(name, "memory") || strings.Contains(name, "storage") ||
		strings.Contains(name, "hugepages") || strings.HasSuffix(name, "mem") || strings.HasSuffix(name, "vram")
}

// Amount converts q to the integer that the simulation counts for a resource:
// bytes for memory and storage, thousandths for all else. It rounds up, but
// GPUs down to at least a thousandth, so that three thirds fit on one card.
func (q Quantity) Amount(name string) (int64, error) {
	v := float64(q)
	if !inBytes(name) {
		v *= 1000
	}
	if v > float64(MaxAmount) {
		return 0, fmt.Errorf("%s of %s is more than can be counted; check its unit", q, name)
	}
	// Decimal fractions are not exact in binary: 0.07 must be 70, not 71.
	if nearest := math.Round(v); math.Abs(v-nearest) < 1e-6 {
		return int64(nearest), nil
	}
	if Resource(name) == GPU && v > 1 {
		return int64(v), nil
	}
	return int64(math.Ceil(v)), nil
}

// QuantityOf is the inverse of Quantity.Amount.
func QuantityOf(name string, amount int64) Quantity {
	if inBytes(name) {
		return Quantity(amount)
	}
	return Quantity(amount) / 1000
}
