package units

import (
	"math"
	"strconv"
	"strings"
)

// HumanSeconds rounds a number of seconds for reading: "16.1 s", "2.7 min", "3.2 d".
func HumanSeconds(s float64) string {
	size := math.Abs(s)
	switch {
	case size == 0:
		return "0 s"
	case size < 0.995:
		return strconv.FormatFloat(s, 'f', 2, 64) + " s"
	case size < 119.95:
		return oneDecimal(s) + " s"
	case size < 119.95*60:
		return oneDecimal(s/60) + " min"
	case size < 47.95*3600:
		return oneDecimal(s/3600) + " h"
	case size < 730*86400:
		return oneDecimal(s/86400) + " d"
	}
	return oneDecimal(s/Year.Seconds()) + " y"
}

// Human rounds t for reading, as HumanSeconds does.
func (t Time) Human() string { return HumanSeconds(t.Seconds()) }

func oneDecimal(v float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(v, 'f', 1, 64), ".0")
}

// HumanAmount writes an amount with its resource for reading: "8 GPUs",
// "1,024 MiB of example.com/gpu-memory".
func HumanAmount(name string, amount int64) string {
	const mebi, gibi = 1 << 20, 1 << 30
	q := float64(QuantityOf(name, amount))
	switch {
	case name == GPU || name == CPU:
		if q == 1 {
			return "1 " + strings.ToUpper(name)
		}
		return HumanNumber(q) + " " + strings.ToUpper(name) + "s"
	case q >= 32*gibi:
		return HumanNumber(math.Round(q/gibi*10)/10) + " GiB of " + name
	case q >= mebi:
		return HumanNumber(math.Round(q/mebi)) + " MiB of " + name
	}
	return HumanNumber(q) + " " + name
}

// HumanNumber writes v with thousands separators and at most three decimals.
func HumanNumber(v float64) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', 3, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	fraction = strings.TrimRight(fraction, "0")
	if fraction != "" {
		whole += "." + fraction
	}
	if v < 0 && whole != "0" {
		return "-" + whole
	}
	return whole
}
