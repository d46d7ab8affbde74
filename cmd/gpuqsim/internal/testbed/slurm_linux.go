package testbed

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const slurmConf = `ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={ctld}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/ctld
SlurmdSpoolDir={dir}/n1
SlurmctldPidFile={dir}/ctld.pid
SlurmdPidFile={dir}/n1.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr={address} CPUs=8 Gres=gpu:4
PartitionName=gpu Nodes=ALL Default=YES
`

// Slurm returns a bed with a cluster named "test": one node with 8 CPUs and 4
// stand-in GPUs, in the partition "gpu". Its configuration is slurm.conf in Dir.
// It has no accounting, so no sacct.
func Slurm(t *testing.T) *Bed {
	t.Helper()
	b := New(t, slurmPrograms...)
	ports := b.freePorts(2)
	b.configureSlurm(ports, "")
	b.startSlurm(ports)
	return b
}

var slurmPrograms = []string{"munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "sinfo", "squeue"}

func (b *Bed) user() string { return strings.TrimSpace(b.Output("id", "-un")) }

// configureSlurm writes the configuration and starts munged. The function that it returns expands the placeholders in a configuration file.
func (b *Bed) configureSlurm(ports []int, more string) (fill func(string) string) {
	b.mkdir("ctld")
	b.mkdir("n1")
	for gpu := range 4 {
		b.WriteFile(fmt.Sprint("gpu", gpu), "")
	}
	b.WriteFile("gres.conf", "Name=gpu File="+b.Dir+"/gpu[0-3]\n")
	fill = strings.NewReplacer(
		"{dir}", b.Dir, "{user}", b.user(), "{address}", b.ownLoopbackAddress(),
		"{ctld}", fmt.Sprint(ports[0]), "{node}", fmt.Sprint(ports[1]), "{dbd}", fmt.Sprint(ports[len(ports)-1]),
	).Replace
	b.setenv("SLURM_CONF", b.WriteFile("slurm.conf", fill(slurmConf+more)))

	socket := filepath.Join(b.Dir, "munge.socket")
	b.start("munged", "--foreground", "--socket="+socket, "--key-file="+b.WriteFile("munge.key", rand.Text()+rand.Text()),
		"--pid-file="+b.Dir+"/munge.pid", "--seed-file="+b.Dir+"/munge.seed")
	b.Await("munged", func() bool { return exists(socket) })
	return fill
}

func (b *Bed) startSlurm(ports []int) {
	b.start("slurmctld", "-D")
	b.start("slurmd", "-D", "-N", "n1")
	b.Await("an idle node", func() bool {
		state, err := b.Command("sinfo", "--noheader", "--format=%t").Output()
		return err == nil && string(state) == "idle\n"
	})
	b.checkLoopback(ports...)
	b.t.Cleanup(func() {
		// A job that a failed test left behind would outlive slurmd.
		b.Output("scancel", "--user="+b.user())
		b.Await("an empty queue", func() bool { return b.Output("squeue", "--noheader") == "" })
	})
}

// ownLoopbackAddress returns the address of the host's name. Slurm can be told to
// listen on that address alone, but on no other.
func (b *Bed) ownLoopbackAddress() string {
	host, err := os.Hostname()
	b.must(err)
	hosts, err := os.ReadFile("/etc/hosts")
	b.must(err)
	for line := range strings.Lines(string(hosts)) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		for i := 1; i < len(fields); i++ {
			if address := net.ParseIP(fields[0]).To4(); fields[i] == host && address != nil {
				if !address.IsLoopback() {
					Missing(b.t, "Slurm would listen on %s, the address of %q, which is beyond loopback", address, host)
				}
				return address.String()
			}
		}
	}
	Missing(b.t, "Slurm can be kept to loopback only if /etc/hosts gives %q a loopback address", host)
	return ""
}
