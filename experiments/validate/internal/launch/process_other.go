//go:build !unix

package launch

import (
	"os"
	"os/exec"
)

// Shell is the start of a command that runs a line of the user's on this machine.
var Shell = []string{"cmd", "/c"}

func detach(*exec.Cmd) {}

func terminate(p *os.Process, _ bool) {
	_ = p.Kill() // it fails only if the process is gone
}
