package testbed

import (
	"fmt"
	"net/http"
	"testing"
)

// Prometheus starts a server that scrapes nothing and holds the samples of an OpenMetrics text. It returns its URL.
func Prometheus(t *testing.T, samples string, flags ...string) (*Bed, string) {
	t.Helper()
	b := New(t, "prometheus", "promtool")
	data, port := b.mkdir("data"), b.freePorts(1)[0]
	b.Output("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=2000h", b.WriteFile("samples.txt", samples), data)
	address := fmt.Sprint("127.0.0.1:", port)
	b.start("prometheus", append([]string{"--config.file", b.WriteFile("prometheus.yml", "{}"), "--web.listen-address", address,
		"--storage.tsdb.path", data, "--storage.tsdb.retention.time=100y"}, flags...)...)
	b.Await("Prometheus", func() bool {
		response, err := http.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	b.checkLoopback(port)
	return b, "http://" + address
}
