package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
)

func TestExportOfARealSlurm(t *testing.T) {
	t.Parallel()
	b := testbed.SlurmWithAccounting(t, "AccountingStorageEnforce=limits\nPriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n"+
		"TopologyPlugin=topology/tree\nLicenses=solver:2\n")
	script, err := os.ReadFile("../../docs/export-slurm.sh")
	if err != nil {
		t.Fatal(err)
	}
	b.WriteFile("export-slurm.sh", string(script))
	sh := func(commands string) string { return b.Output("sh", "-ec", commands) }
	sh(`sacctmgr -i add qos short MaxJobsPerUser=3 MaxWall=30
		sacctmgr -i add account lab Fairshare=5 GrpTRES=gres/gpu=2
		sacctmgr -i add user "$(id -un)" account=lab qos=normal,short
		sacctmgr -i add user "$(id -un)" account=lab partition=gpu qos=normal,short MaxSubmitJobs=20`)
	b.Await("the controller to hear of the user", func() bool { return b.Command("sbatch", "--test-only", "--wrap=true").Run() == nil })
	sh(`first=$(sbatch --parsable -t 1 -q short --gres=gpu:2 --wrap 'sleep 2')
		scancel "$(sbatch --parsable -t 1 --gres=gpu:1 -d "afterok:$first" --wrap true)"
		sbatch -t 1 --gres=gpu:1 --array=1-2%1 --wrap 'sleep 1'`)
	b.Await("an empty queue", func() bool { return b.Output("squeue", "--noheader") == "" })
	sh(`scontrol create reservation reservationname=course starttime=now duration=60 nodes=n1 accounts=lab; sleep 2
		scontrol delete reservationname=course
		scontrol update nodename=n1 state=down reason='a fan | broke'; sleep 1; scontrol update nodename=n1 state=resume
		scontrol create reservation reservationname=upgrade starttime=now+2hours duration=60 nodes=ALL flags=maint users=root
		first=$(sbatch --parsable -t 5 --gres=gpu:2 -L solver --wrap 'sleep 300')
		sbatch -t 5 --gres=gpu:1 -d "afterok:$first" --wrap true
		sbatch -t 5 --gres=gpu:1 --array=1-3%2 --switches=1@1 --wrap true
		sbatch -t 180 --gres=gpu:1 --wrap true`)
	b.Await("accounting to catch up", func() bool { return strings.Contains(b.Output("sacct", "-X", "-o", "State"), "RUNNING") })
	sh("sh export-slurm.sh site 1")

	for command, wants := range map[string][]string{
		"gpuqsim run site --out out > /dev/null 2> notes; cat out/scenario.yaml": {
			`order: multifactor`, `solver: 2`, `(?s)short:.*per_user:\s+jobs: 3`, `(?s)lab:\s+parent: root\s+shares: 5\s+limit:\s+gpu: 2`, `submitted: 20`,
			`kind: tree`, `(?s)upgrade:.*maint: true`, `(?s)course:.*accounts:\s+- lab`, `(?s)n1~1:.*kind: down`,
		},
		"gpuqsim replay site 2>&1": {`3 recorded jobs`},
		// The last job's limit reaches into the maintenance.
		"gpuqsim forecast site": {`1 running, 5 pending`, `(?m) min .* dependency$`, `(?m) h .* reservation$`},
		// The cancelled job never became eligible.
		"cat site/sacct.txt": {`\|Unknown\|.*CANCELLED`},
	} {
		got := sh(command)
		for _, want := range wants {
			if !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%s does not print %s:\n%s", command, want, got)
			}
		}
	}
	if notes := sh("cat notes"); strings.Contains(notes, "not modelled") {
		t.Errorf("a plain cluster gets warnings:\n%s", notes)
	}
}
