//go:build unix

package launch

import (
	"os"
	"os/exec"
	"syscall"
)

// Shell is the start of a command that runs a line of the user's on this machine.
var Shell = []string{"sh", "-c"}

// detach gives the process a group of its own.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// terminate asks a detached process and its children to end, or makes them.
func terminate(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // it fails only if all are gone
}
