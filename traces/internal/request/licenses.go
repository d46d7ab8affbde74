package request

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// CutCount splits "name%4". The count is 0 if there is none.
func CutCount(text, sign string) (name string, count int, err error) {
	at := strings.LastIndex(text, sign)
	if at < 0 {
		return text, 0, nil
	}
	n, err := strconv.ParseUint(text[at+1:], 10, 30)
	if err != nil || at == 0 {
		return "", 0, fmt.Errorf("%.60q is not a name and a count; write it as name%s2", text, sign)
	}
	return text[:at], int(n), nil
}

// Licenses reads sbatch's --licenses.
func Licenses(text string) ([]sim.Request, error) {
	counts := map[string]int64{}
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == ' ' }) {
		name, count, err := CutCount(strings.ReplaceAll(item, "*", ":"), ":")
		if err != nil {
			return nil, err
		}
		if name == item {
			count = 1
		}
		if count > 0 {
			counts[name] += int64(count)
		}
	}
	if len(counts) == 0 {
		return nil, nil
	}
	return List(counts), nil
}
