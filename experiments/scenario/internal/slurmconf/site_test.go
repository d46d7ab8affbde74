package slurmconf

import (
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const fourNodes = "ClusterName=c\nNodeName=n[1-4] CPUs=8 Gres=gpu:4\nPartitionName=p Nodes=ALL\n"

// Second 0 is midnight before Monday 2026-03-02, and the export is a day later.
func TestListings(t *testing.T) {
	for name, c := range map[string]struct {
		files   []string
		want    map[string]string
		warning string
	}{
		"a fat tree stays connected": {
			files: []string{fourNodes + "TopologyPlugin=topology/tree", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[2-4]\nSwitchName=s1 Switches=a,b\nSwitchName=s2 Switches=a"},
			want:  map[string]string{"topology.kind": "tree", "topology.domains.b.hosts": "['n[3-4]']", "topology.domains.a.parent": "s1", "topology.domains.s2.parent": "(fabric)"},
		},
		"topology.yaml goes before topology.conf": {
			files: []string{fourNodes, "SwitchName=a Nodes=n[1-4]", "---\n- topology: t\n  flat: true\n- topology: b\n  cluster_default: true\n  block:\n" +
				"    block_sizes: [2, 4]\n    blocks:\n      - block: b1\n        nodes: n[1-2]\n      - block: b2\n        nodes: n[3-4]\n"},
			want: map[string]string{"topology.kind": "block", "topology.block_sizes": "[2, 4]", "topology.domains.b2.hosts": "['n[3-4]']", "topology.domains.a": ""},
		},
		"a topology needs its plugin": {files: []string{fourNodes, "SwitchName=a Nodes=n[1-4]"}, want: map[string]string{"topology": ""}, warning: "TopologyPlugin"},
		"a reservation goes on from its history": {
			files: []string{
				fourNodes,
				"ReservationName=r StartTime=2026-03-03T08:00:00 EndTime=2026-03-03T10:00:00 Duration=02:00:00\n   Nodes=n[1-2] Flags=DAILY,MAGNETIC\n   Users=(null) Accounts=lab\n",
				"Cluster|Name|TimeStart|TimeEnd|NodeName|Flags|TRES\nc|r|2026-03-02T08:00:00|2026-03-02T09:00:00|n[1-2]||cpu=16\n" +
					"c|r|2026-03-02T09:00:00|2026-03-02T10:00:00|n[1-2]||cpu=16\nc|part|2026-03-01T23:00:00|2026-03-02T01:00:00|n3||cpu=2\n",
			},
			want: map[string]string{
				"reservations.r.at": "1d8h", "reservations.r.every": "1d", "reservations.r.accounts": "[lab]", "reservations.r.magnetic": "true",
				"reservations.r~2.at": "8h", "reservations.r~2.duration": "2h", "reservations.r~3": "", "reservations.part.at": "-1h",
			},
			warning: "part had only parts of its nodes",
		},
		"events replace today's states": {
			files: []string{
				fourNodes + "DownNodes=n[3-4] State=DRAIN",
				"Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\nc||2026-03-01T00:00:00|Unknown||Cluster Registered TRES|\n" +
					"c|n1|2026-03-02T01:00:00|2026-03-02T03:00:00|DOWN*|fan | psu|root(0)\nc|n2|2026-03-02T00:00:00|2026-03-02T00:01:00|UNK||\n" +
					"c|n3|2026-03-02T12:00:00|Unknown|DRAIN|disk|root(0)\nother|n2|2026-03-02T12:00:00|Unknown|DOWN||\n",
			},
			want: map[string]string{
				"outages.n1~1.kind": "down", "outages.n1~1.at": "1h", "outages.n1~1.duration": "2h", "outages.n2~1": "",
				"outages.n3~1.kind": "drain", "outages.n3~1.duration": "", "outages.n3~2": "", "outages.n4~1.at": "1d", "nodes.n1-4.drained": "",
			},
		},
		"before 23.11 the defaults are basic and linear": {
			files: []string{"Configuration data as of 2026-03-02T00:00:00\nSLURM_VERSION = 23.02.7\nPriorityWeightAge = 5\n", "NodeName=n1 CPUs=8"},
			want:  map[string]string{"scheduler.order": "fifo", "nodes.n1.pods": "1"},
		},
		"a node's version chooses the defaults too": {
			files: []string{"ClusterName=c\nPreemptParameters=reorder_count=3\nSchedulerParameters=requeue_delay=5", "NodeName=n1 CPUTot=8 Gres=gpu:1 Version=25.11.0"},
			want:  map[string]string{"scheduler.order": "multifactor", "nodes.n1.pods": "", "scheduler.slurm.preempt_reorder_count": "3", "scheduler.slurm.cred_expire": "5s"},
		},
		"suspension frees no GPU": {
			files: []string{"PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n" + fourNodes + "PartitionName=q Nodes=ALL PreemptMode=CANCEL\nPartitionName=r Nodes=ALL PreemptMode=REQUEUE"},
			want: map[string]string{
				"scheduler.queues.p.protected": "true", "scheduler.queues.q.protected": "", "preemption.then": "fail", "scheduler.queues.r.preempt_mode": "requeue",
			},
			warning: "PreemptMode=GANG, PreemptMode=SUSPEND",
		},
		"a QOS has its own mode": {
			files:   []string{"PreemptType=preempt/qos\nPreemptMode=REQUEUE\n" + fourNodes, "Name|Preempt|PreemptMode\nhigh|a,b,c|cluster\na||cancel\nb||suspend\nc||cluster\n"},
			want:    map[string]string{"scheduler.qos.high.preempts": "[a, c]", "scheduler.qos.a.preempt_mode": "cancel", "preemption.then": "requeue"},
			warning: "PreemptMode=suspend",
		},
		"MIG, shards, weights and defaults": {
			files: []string{"DefCpuPerGPU=4\nNodeName=a Gres=gpu:a100:1,gpu:1g.5gb:7 Weight=5\nNodeName=b Gres=gpu:2,shard:8\nPartitionName=p Nodes=a,b DefaultTime=30 DefMemPerGPU=1024"},
			want: map[string]string{
				"nodes.a.gpu": "8", "nodes.a.gpu_types.a100": "1", "nodes.a.weight": "5", "nodes.b.gres/shard": "8", "scheduler.job_defaults.cpu_per_gpu": "4",
				"scheduler.queues.p.job_defaults.limit": "30m", "scheduler.queues.p.job_defaults.memory_per_gpu": "1Gi",
			},
		},
		"sinfo gives the partitions": {
			files:   []string{"NODELIST|PARTITION|CPUS|MEMORY|GRES|STATE|TIMELIMIT\nn1|a*|8|1024|gpu:4|idle~|1:00:00\nn1|b|8|1024|gpu:4|idle~|infinite\nn2|b|8|1024|gpu:4|drained|infinite\n"},
			want:    map[string]string{"scheduler.default_queue": "a", "scheduler.queues.a.nodes": "[n1]", "scheduler.queues.a.max_time": "1h", "nodes.n1.drained": "", "nodes.n2.drained": "1"},
			warning: "1 of the nodes",
		},
		"a listing may have been through a spreadsheet": {
			files: []string{"sep=;\nHOSTNAMES;CPUS;GRES\nn1;8;gpu:4\nTotal;8;\n", "NodeName,TimeStart,TimeEnd,State\nn1,2026/03/02 01:00:00,2 Mar 2026 02:00:00,DOWN\n"},
			want:  map[string]string{"nodes.n1.gpu": "4", "nodes.Total": "", "outages.n1~1.at": "1h", "outages.n1~1.duration": "1h"},
		},
		"sinfo may leave out the CPUs, or give their states": {
			files: []string{"PARTITION NODES GRES NODELIST\np 1 gpu:4,shard:1K n1\n", "HOSTNAMES CPUS(A/I/O/T) GRES\nn2 2/30/0/32 gpu:4\n"},
			want:  map[string]string{"nodes.n1.cpu": "", "nodes.n1.gres/shard": "1024", "nodes.n2.cpu": "32"},
		},
		"limits may have their old columns": {
			files: []string{"Name|Priority|GrpCPUs|GrpTRES|GrpMem|MaxNodes|MaxCPUsPU\nq|0|64|gres/gpu=4|2G|2|8\n"},
			want: map[string]string{
				"scheduler.qos.q.limit.cpu": "64", "scheduler.qos.q.limit.gpu": "4", "scheduler.qos.q.limit.memory": "2Gi",
				"scheduler.qos.q.per_job.pods": "2", "scheduler.qos.q.per_user.cpu": "8",
			},
		},
		"a type's price holds in a partition of that type": {
			files: []string{"NodeName=a Gres=gpu:A100:4\nNodeName=v Gres=gpu:v100:4\nPartitionName=DEFAULT TRESBillingWeights=CPU=1,GRES/gpu=1,GRES/gpu:a100=8,GRES/gpu:v100=2\n" +
				"PartitionName=p Nodes=a\nPartitionName=both Nodes=a,v"},
			want:    map[string]string{"scheduler.queues.p.billing.gpu": "9", "scheduler.queues.both.billing.gpu": "1"},
			warning: "TRESBillingWeights GRES/gpu:a100",
		},
		"an unmodelled column is named": {
			files: []string{"Name|Priority|GrpTRESMins|MaxJobsAccruePU\nq|1|gres/gpu=600|\n"}, want: map[string]string{"scheduler.qos.q.priority": "1"}, warning: "not modelled: GrpTRESMins",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := convert(c.files...)
			if err != nil {
				t.Fatal(err)
			}
			wantSettings(t, s, c.want)
			if all := strings.Join(s.Warnings, "\n"); !strings.Contains(all, c.warning) || len(s.Warnings) != min(1, len(c.warning)) {
				t.Errorf("the warnings are %q, want one with %q", all, c.warning)
			}
		})
	}
}

func TestAValueThatIsCutShortIsRefused(t *testing.T) {
	_, err := convert("      Name   Priority       GrpTRES \n---------- ---------- ------------- \n    normal          0 cpu=64,gres/+ \n")
	if err == nil || !strings.Contains(err.Error(), "file0:3") || !strings.Contains(err.Error(), "-P") {
		t.Errorf("got %v", err)
	}
}

func TestSshareLessTheRecordedJobsIsTheUseAtSecondZero(t *testing.T) {
	const sshare = "Account|User|RawShares|RawUsage\nlab||1|1000\n lab|ann|1|1000\nidle||1|1000\n"
	job := sim.Job{
		Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 2, Requests: []sim.Request{{Resource: units.CPU, Amount: 3000}}}}, Owner: &sim.Owner{Account: "lab", User: "ann"},
		Details: &sim.Details{Recorded: sim.Recorded{Start: sim.At(0), End: sim.At(100 * units.Second)}},
	}
	// One half-life of 100 s leaves 433 of the job's 600 CPU-seconds.
	for halfLife, want := range map[string][2]string{"0": {"400", "1000"}, "1:40": {"1067", "1500"}} {
		files := []File{{"conf", []byte("PriorityType=priority/multifactor\nPriorityDecayHalfLife=" + halfLife)}, {"sshare", []byte(sshare)}}
		s, err := Convert(files, &traces.Trace{Jobs: []sim.Job{job}, Latest: 100 * units.Second}, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantSettings(t, s, map[string]string{
			"scheduler.accounts.lab.usage": want[0], "scheduler.accounts.lab.users.ann.usage": want[0], "scheduler.accounts.idle.usage": want[1],
		})
	}
}
