package testbed

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const slurmdbdConf = `AuthInfo=socket={dir}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort={dbd}
SlurmUser={user}
PidFile={dir}/dbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
`

const accountingConf = `AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost={address}
AccountingStoragePort={dbd}
AccountingStoragePass={dir}/munge.socket
AccountingStorageTRES=gres/gpu
`

// SlurmWithAccounting is [Slurm] with slurmdbd and its database, and further lines of slurm.conf.
// Its one node is under the switch "leaf", for a configuration that asks for a topology.
func SlurmWithAccounting(t *testing.T, more string) *Bed {
	t.Helper()
	b := New(t, append(strings.Fields("mariadb-install-db mariadbd slurmdbd sacct sacctmgr sshare"), slurmPrograms...)...)
	ports := b.freePorts(3)
	fill := b.configureSlurm(ports, accountingConf+more)
	b.WriteFile("topology.conf", "SwitchName=leaf Nodes=n1\n")
	b.WriteFile("slurmdbd.conf", fill(slurmdbdConf))

	// The database has no port, only a socket in the bed.
	socket := filepath.Join(b.Dir, "db.socket")
	b.setenv("MYSQL_UNIX_PORT", socket)
	options := []string{"--no-defaults", "--datadir=" + b.mkdir("db"), "--innodb-log-file-size=8M", "--innodb-flush-method=nosync"}
	b.Output("/usr/bin/mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	b.start("mariadbd", append(options, "--skip-networking", "--socket="+socket)...)
	b.Await("the database", func() bool { return exists(socket) })
	b.start("slurmdbd", "-D")
	b.Await(fmt.Sprint("slurmdbd on port ", ports[2]), func() bool { return b.Command("sacctmgr", "show", "cluster").Run() == nil })
	b.startSlurm(ports)
	return b
}
