package testbed

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"strings"
)

// checkLoopback fails the test if one of the ports is open beyond loopback, or not at all.
func (b *Bed) checkLoopback(ports ...int) {
	b.t.Helper()
	var table []byte
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(name) // the second is absent without IPv6
		table = append(table, rows...)
	}
	for _, port := range ports {
		addresses := listeners(string(table), port)
		if len(addresses) == 0 {
			b.t.Fatalf("nothing listens on port %d", port)
		}
		for _, address := range addresses {
			if !address.IsLoopback() {
				b.t.Fatalf("a test server listens on %s port %d, beyond loopback", address, port)
			}
		}
	}
}

// listeners returns the addresses that listen on a port, from the kernel's socket table.
func listeners(table string, port int) []net.IP {
	const listening = "0A"
	var addresses []net.IP
	for row := range strings.Lines(table) {
		fields := strings.Fields(row)
		if len(fields) < 4 || fields[3] != listening {
			continue
		}
		host, found := strings.CutSuffix(fields[1], fmt.Sprintf(":%04X", port))
		address, err := hex.DecodeString(host)
		if !found || err != nil {
			continue
		}
		for word := address; len(word) >= 4; word = word[4:] {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		addresses = append(addresses, address)
	}
	return addresses
}
