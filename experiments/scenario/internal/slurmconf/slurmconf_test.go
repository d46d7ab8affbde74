package slurmconf

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const conf = `# a site
ClusterName=site
AccountingStorageEnforce=limits
SelectTypeParameters=CR_Core_Memory
schedulerparameters = bf_interval=10,bf_window=120,defer,bf_continue
PriorityType=priority/multifactor
PriorityWeightQOS=500 # comment
PriorityDecayHalfLife=1-12
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
Licenses=matlab:2
Include /etc/slurm/nodes.conf
NodeSet=fast Feature=ib
PartitionName=DEFAULT MaxTime=2:30:00
PartitionName=all Nodes=ALL Default=YES TRESBillingWeights="CPU=1,Mem=2G,GRES/gpu=8"
PartitionName=top Nodes=fast,g03 PriorityTier=5 \
	PreemptMode=OFF QOS=capped MaxNodes=2
`

const (
	nodesConf = `NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=1024
NodeName=g[01-02] Gres=gpu:a100:4 Features=ib
NodeName=g[03-05] Gres=gpu:2
`
	gresConf = "NodeName=g[03-05] Name=gpu Type=v100 File=/dev/nvidia[0-1]\n"
	qosList  = "Name|Priority|Preempt|GrpTRES|MaxTRESPU|MaxWall|\ncapped|7|low,lower|gres/gpu=6,mem=1.5T|gres/gpu:a100=1|1:00:00|\n"
	assoc    = "Cluster|Account|User|Share|GrpTRES|MaxJobs\nsite|root||1||\nsite| lab||3|cpu=9|\nsite|  team||1||4\nsite|   team|ann|parent||4\nother|x||1||\n"

	shownNodes = `NodeName=a1 Arch=x86_64 CoresPerSocket=8
   CPUAlloc=0 CPUEfctv=14 CPUTot=16 CPULoad=0.01
   Gres=gpu:h100:8(S:0,1)
   OS=Linux 5.15.0 #1 SMP Tue
   RealMemory=2048 AllocMem=0 Sockets=2 Boards=1
   State=IDLE+POWERED_DOWN ThreadsPerCore=1 Weight=1 Owner=N/A

NodeName=a2 CPUTot=16 Gres=(null) RealMemory=2048 State=IDLE+DRAIN Reason=bad disk [root]
`
)

func convert(texts ...string) (*Settings, error) {
	var files []File
	for i, text := range texts {
		files = append(files, File{Name: fmt.Sprintf("dir/file%d", i), Text: []byte(text)})
	}
	return Convert(files, &traces.Trace{Origin: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Latest: units.Day}, func(path string) ([]byte, error) {
		if strings.HasPrefix(path, "dir") && strings.HasSuffix(path, "nodes.conf") {
			return []byte(nodesConf), nil
		}
		return nil, os.ErrNotExist
	})
}

func wantSettings(t *testing.T, s *Settings, want map[string]string) {
	t.Helper()
	tree, err := keys.Encode(s, "")
	if err != nil {
		t.Fatal(err)
	}
	for path, value := range want {
		got := ""
		if n := tree.Get(strings.Split(path, ".")...); n != nil {
			got = n.String()
		}
		if got != value {
			t.Errorf("%s is %q, want %q", path, got, value)
		}
	}
}

func TestConvert(t *testing.T) {
	s, err := convert(conf, gresConf, qosList, assoc)
	if err != nil {
		t.Fatal(err)
	}
	wantSettings(t, s, map[string]string{
		"nodes.g01-02.count": "2", "nodes.g01-02.gpu": "4", "nodes.g01-02.cpu": "16", "nodes.g01-02.memory": "1Gi", "nodes.g01-02.gpu_type": "a100",
		"nodes.g03.count": "1", "nodes.g04-05.gpu_type": "v100",
		"scheduler.order": "multifactor", "scheduler.backfill": "slurm", "scheduler.default_queue": "all",
		"scheduler.slurm.bf_interval": "10s", "scheduler.slurm.bf_window": "2h", "scheduler.slurm.bf_max_job_test": "500",
		"scheduler.multifactor.qos": "500", "scheduler.multifactor.age": "0", "scheduler.fair_share.half_life": (36 * units.Hour).String(),
		"scheduler.queues.all.nodes": "", "scheduler.queues.all.max_time": (150 * units.Minute).String(), "scheduler.queues.all.billing.gpu": "8",
		"scheduler.queues.top.nodes": "[g01-02, g03]", "scheduler.queues.top.tier": "5", "scheduler.queues.top.protected": "true",
		"scheduler.queues.top.qos": "capped", "scheduler.queues.top.max_nodes": "2", "scheduler.licenses.matlab": "2",
		"scheduler.qos.capped.limit.gpu": "6", "scheduler.qos.capped.max_time": "1h", "scheduler.qos.capped.per_user.gres/gpu:a100": "1",
		"scheduler.qos.capped.limit.memory": "1536Gi", "scheduler.qos.capped.preempts": "[low, lower]",
		"scheduler.accounts.lab.limit.cpu": "9", "scheduler.accounts.lab.shares": "3", "scheduler.accounts.team.parent": "lab",
		"scheduler.accounts.team.users.ann.per_user.jobs": "4", "scheduler.accounts.x": "",
		"preemption.policy": "tier", "preemption.then": "fail",
	})
	if price := s.Scheduler.Queues[0].Billing[units.Memory]; price != 2.0/(1<<30) {
		t.Errorf("a byte of memory is billed at %v", price)
	}
	for i, want := range []string{"defer", "Share=parent"} {
		if len(s.Warnings) != 2 || !strings.HasSuffix(s.Warnings[i], "not modelled: "+want) {
			t.Fatalf("warnings %q, want one that ends in %q", s.Warnings, want)
		}
	}
}

func TestScontrolNodes(t *testing.T) {
	s, err := convert(shownNodes)
	if err != nil {
		t.Fatal(err)
	}
	wantSettings(t, s, map[string]string{
		"nodes.a1.gpu": "8", "nodes.a1.gpu_type": "h100", "nodes.a1.cpu": "14", "nodes.a1.drained": "", "nodes.a2.gpu": "0", "nodes.a2.drained": "1",
	})
}

func TestKind(t *testing.T) {
	for text, want := range map[string]string{
		conf: kindConf, nodesConf: kindNodes, shownNodes: kindNodes, gresConf: kindGres, qosList: kindQOS, assoc: kindAssoc,
		"Configuration data as of 2026-01-01T00:00:00\nClusterName             = x\n": kindConf,
		"JobID|Account|Priority|Name\n":                                               "", "JobId=1 UserId=a(1) Name=train Partition=gpu\n": "", "id,submit\n": "",
		"JobId=1 UserId=a(1) Name=gpu-test Partition=gpu\n": "",
	} {
		if got := Kind([]byte(text)); got != want {
			t.Errorf("%.30q is taken for %q, want %q", text, got, want)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"NodeName=n[3-1]":                      "file0:2: NodeName: \"3-1\" is not a range",
		"NodeName=n[1-2":                       "brackets",
		"NodeName=n[1-999][1-999]":             "more than 200000",
		"NodeName=n Gres=gpu:a100:lots":        "file0:2: Gres: \"lots\" is not a number",
		"NodeName=n\nPartitionName=p Nodes=m":  "file0:3: Nodes: no NodeName line declares the node \"m\"",
		"PartitionName=p Nodes=m":              "no NodeName line",
		"SchedulerType=sched/backfil":          "write one of sched/backfill",
		"PriorityMaxAge=soon":                  "is not a time",
		"SchedulerParameters=bf_interval=fast": "bf_interval",
		"NodeName=n RealMemory=256.000":        "write only digits",
		"NodeName=n four GPUs":                 "file0:2: \"four GPUs\" is not a setting",
	} {
		if _, err := convert("ClusterName=c\n" + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnErrorInTopologyYAMLNamesItsLine(t *testing.T) {
	if _, err := convert("---\n- topology: t\n  flat: true\n  flat: true\n"); err == nil || !strings.Contains(err.Error(), "file0:4:") {
		t.Errorf("got %v, want an error in line 4", err)
	}
}

func TestRealConfigurations(t *testing.T) {
	for file, want := range map[string]string{
		"shine.conf":                       "5/38 5/38",
		"ngscopeclient-ci.conf":            "1/0 1/0 1/0 1/0 3/0 1/0 1/0 1/0 1/0 1/0",
		"meta-scontrol-show-partition.txt": "1565/10864 1631/11392 510/3000 1458/10584 165/1320 66/528 66/528 194/1552",
		"meta-scontrol-show-config.txt":    "",
		"meta-sacctmgr-qos.txt":            "",
	} {
		text, err := os.ReadFile("../../../../../shared/traces/slurm-conf/" + file)
		if err != nil {
			t.Skip("the public configurations are not beside the checkout")
		}
		s, err := convert(string(text))
		if err != nil || Kind(text) == "" {
			t.Fatalf("%s is of kind %q: %v", file, Kind(text), err)
		}
		var got []string
		for _, q := range s.Scheduler.Queues {
			count, gpus := 0, 0
			for _, p := range s.Nodes {
				if len(q.Nodes) == 0 || slices.Contains(q.Nodes, p.Name) {
					count, gpus = count+*p.Count, gpus+*p.Count*int(p.Resources[units.GPU])
				}
			}
			got = append(got, fmt.Sprintf("%d/%d", count, gpus))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: nodes/GPUs by partition %v, want %s", file, got, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, text := range []string{
		conf, nodesConf, gresConf, qosList, assoc, shownNodes, "PartitionName=p Nodes=n[1-3] TotalNodes=3 TRES=gres/gpu=7\n",
		"SwitchName=a Nodes=g[01-03]\nSwitchName=b Switches=a\n", "- topology: t\n  block: {block_sizes: [2], blocks: [{block: b, nodes: g01}]}\n",
		"ReservationName=r StartTime=2026-03-03T08:00:00 EndTime=2026-03-03T10:00:00 Nodes=g01 Flags=WEEKDAY Users=-ann\n",
		"NodeName|TimeStart|TimeEnd|State\ng01|2026-03-02T01:00:00|Unknown|DOWN\n", "Account|User|RawShares|RawUsage\nlab||1|9\n lab|ann|1|9\n",
		"Cluster - c\nParent - root\nAccount - lab:MaxJobs=2\n", `{"nodes": [{"name": "n", "real_memory": 1, "partitions": ["p"]}]}`,
	} {
		f.Add(text, "")
		f.Add(conf, text)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		s, err := convert(first, second)
		if err != nil {
			return
		}
		pools := map[string]bool{}
		for _, p := range s.Nodes {
			if pools[p.Name] || p.Name == "" || *p.Count < 1 {
				t.Fatalf("pool %q of %d nodes", p.Name, *p.Count)
			}
			pools[p.Name] = true
		}
		if err := s.Scheduler.Slurm.Check(); err != nil {
			t.Fatal(err)
		}
	})
}
