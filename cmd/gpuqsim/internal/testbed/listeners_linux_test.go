package testbed

import (
	"fmt"
	"testing"
)

func TestListenersTellsLoopbackFromEveryAddress(t *testing.T) {
	const table = `  sl  local_address rem_address   st
   0: 0100007F:1F90 00000000:0000 0A
   1: 00000000:1F90 00000000:0000 0A
   2: 0200007F:1F90 0100007F:9000 01
   3: 00000000:0016 00000000:0000 0A
   0: 00000000000000000000000001000000:1F90 00000000000000000000000000000000:0000 0A
`
	if got, want := fmt.Sprint(listeners(table, 8080)), "[127.0.0.1 0.0.0.0 ::1]"; got != want {
		t.Errorf("listeners = %s, want %s", got, want)
	}
}
