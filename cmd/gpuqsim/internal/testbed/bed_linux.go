package testbed

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

const (
	nobody    = 65534
	readyWait = 3 * time.Minute
	stopWait  = 20 * time.Second
)

// Missing skips a test that lacks a tool, or fails it if GPUQSIM_REQUIRE_TOOLS is 1.
func Missing(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("GPUQSIM_REQUIRE_TOOLS") == "1" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// A Bed is a folder and an environment in which an ordinary user runs programs.
type Bed struct {
	// Dir is the working directory of every command, and is writable by them.
	Dir string

	t       *testing.T
	env     []string
	daemons []*daemon
}

type daemon struct {
	name   string
	pid    int
	exited chan struct{}
}

// New returns a bed with no servers, once it has found the programs named. Its
// PATH holds a copy of the test binary as "gpuqsim", which testscript.Main turns
// into the command.
func New(t *testing.T, programs ...string) *Bed {
	t.Helper()
	if testing.Short() {
		t.Skip("end-to-end tests are left out by -short")
	}
	paths := map[string]string{}
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			path, err = exec.LookPath("/usr/sbin/" + name)
		}
		if err != nil {
			Missing(t, "%s is not on the PATH", name)
		}
		paths[name] = path
	}
	// Not t.TempDir, whose parent only this user may enter.
	dir, err := os.MkdirTemp("", "gpuqsim-bed-")
	b := &Bed{Dir: dir, t: t}
	b.must(err)
	t.Cleanup(func() { b.must(os.RemoveAll(dir)) })
	b.must(os.Chmod(dir, 0o755))
	b.own(dir)

	bin := b.mkdir("bin")
	for name, path := range paths {
		b.must(os.Symlink(path, filepath.Join(bin, name)))
	}
	self, err := os.Executable()
	b.must(err)
	// Another process copies it: a file that this one has open for writing would
	// leak into whatever a parallel test forks, and could not then be executed.
	b.must(exec.Command("install", "-m", "755", self, filepath.Join(bin, "gpuqsim")).Run())
	b.env = []string{"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + b.mkdir("tmp")}
	return b
}

// Command returns a command that runs as the bed's user, and sees only the bed's servers.
func (b *Bed) Command(name string, args ...string) *exec.Cmd {
	if own := filepath.Join(b.Dir, "bin", name); exists(own) {
		name = own
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = b.Dir, slices.Clone(b.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Output runs a command that must succeed, and returns its standard output.
func (b *Bed) Output(name string, args ...string) string {
	b.t.Helper()
	out, err := b.Command(name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		b.t.Fatalf("%s %q: %v\n%s", name, args, err, exit.Stderr)
	}
	b.must(err)
	return string(out)
}

// WriteFile writes a file of the bed's user into Dir, and returns its path.
func (b *Bed) WriteFile(name, content string) string {
	b.t.Helper()
	path := filepath.Join(b.Dir, name)
	b.must(os.WriteFile(path, []byte(content), 0o600))
	b.own(path)
	return path
}

// Await polls until ready, and fails the test if a server exits or minutes pass.
func (b *Bed) Await(what string, ready func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(readyWait); !ready(); time.Sleep(200 * time.Millisecond) {
		for _, d := range b.daemons {
			select {
			case <-d.exited:
				b.t.Fatalf("%s exited during the wait for %s", d.name, what)
			default:
			}
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("waited %s for %s", readyWait, what)
		}
	}
}

func (b *Bed) start(name string, args ...string) {
	b.t.Helper()
	log, err := os.Create(filepath.Join(b.Dir, name+".log"))
	b.must(err)
	cmd := b.Command(name, args...)
	cmd.Stdout, cmd.Stderr = log, log
	b.must(cmd.Start())
	b.must(log.Close())
	d := &daemon{name: name, pid: cmd.Process.Pid, exited: make(chan struct{})}
	b.daemons = append(b.daemons, d)
	go func() {
		_ = cmd.Wait() // a server that is told to stop may exit with any status
		close(d.exited)
	}()
	b.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may be gone already
		select {
		case <-d.exited:
		case <-time.After(stopWait):
			_ = cmd.Process.Kill()
			<-d.exited
		}
		if text, err := os.ReadFile(log.Name()); err == nil && b.t.Failed() {
			b.t.Logf("the end of the log of %s:\n%s", name, text[max(0, len(text)-1500):])
		}
	})
}

// freePorts returns n different ports on which nothing listens.
func (b *Bed) freePorts(n int) []int {
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		b.must(err)
		defer func() { b.must(listener.Close()) }()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

func (b *Bed) mkdir(name string) string {
	path := filepath.Join(b.Dir, name)
	b.must(os.Mkdir(path, 0o755))
	b.own(path)
	return path
}

func (b *Bed) own(path string) {
	if os.Geteuid() == 0 {
		b.must(os.Chown(path, nobody, nobody))
	}
}

func (b *Bed) setenv(key string, value any) { b.env = append(b.env, fmt.Sprint(key, "=", value)) }

func (b *Bed) must(err error) {
	if err != nil {
		b.t.Helper()
		b.t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
