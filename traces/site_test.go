package traces

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestSiteColumnsReadBack(t *testing.T) {
	rows := []string{
		"id,submit,duration,pods,gpu,gres/shard,constraint,exclusive,switches,segment_size,licenses,queue,reservation," +
			"after,after_ok,singleton,array,workflow,lock_holder,workflow_caps,checkpoint",
		`a,0,5,2,4,0,[a|b]&ib,true,1@30,2,"solver:2,viewer:1",x|y,course,,,train,sweep%2,,,,600`,
		"b,1,5,1,0,3,,,2,0,,,,,a,,sweep%2,w,n1,n2%3/n3 all%2,",
		"c,2,5,1,1,0,,,,0,,,,a,b,,,w,,,",
	}
	jobs := mustRead(t, strings.Join(rows, "\n")).Jobs
	wantJobs(t, jobs, rows...)
	if d := jobs[2].Details; fmt.Sprint(d.After, d.AfterOK) != "[a b] [b]" || jobs[0].Details.Array != jobs[1].Details.Array {
		t.Errorf("c is after %v, of which %v must succeed; a and b are of the arrays %p and %p", d.After, d.AfterOK, jobs[0].Details.Array, jobs[1].Details.Array)
	}
	for column, text := range map[string]string{
		"exclusive": "user", "switches": "one", "licenses": "solver:many", "array": "a%b", "workflow_caps": "all", "after_ok": "nobody", "lock_holder": "n1",
	} {
		_, err := readTexts(Options{}, "id,submit,duration,"+column+"\na,0,1,"+text+"\n")
		wantError(t, err, "a:2")
	}
}

func TestWhatSacctHoldsOfASite(t *testing.T) {
	const times, one = "|10|10|20|COMPLETED|", "gres/gpu=1,node=1|"
	trace := mustRead(t, "JobID|JobName|Submit|Start|End|State|AllocTRES|Reservation|ReservationId|Constraints|SubmitLine\n"+
		"1|a|b"+times+one+"|7|ib|sbatch x\n"+
		"2|j"+times+one+"course|7|[a|b]|sbatch -C [a|b] --switches=1@2 x\n"+
		"3_1|j"+times+"gres/shard=3,license/solver=2,node=1||||sbatch --wrap a|b\n"+
		"4+0|j"+times+"gres/gpu=8,node=2||||\n4+1|j"+times+one+"|||\n4+2|j"+times+"cpu=1,node=1||||\n")
	wantJobs(t, trace.Jobs[:3],
		"id,submit,duration,pods,gpu,gres/shard,constraint,switches,licenses,reservation,array,start,end,outcome",
		"1,0,10,1,1,0,ib,,,course,,0,10,succeeded",
		"2,0,10,1,1,0,[a|b],1@120,,course,,0,10,succeeded",
		"3_1,0,10,1,0,3,,,solver:2,,3,0,10,succeeded")
	if j := trace.Jobs[3]; len(trace.Jobs) != 4 || j.ID != "4" || j.Shape.GPUs() != 9*units.OneGPU || len(j.Shape.Others) != 1 {
		t.Errorf("the heterogeneous job is %v among %d", j, len(trace.Jobs))
	}
}

func TestWhoWaitsForAPersonOrADate(t *testing.T) {
	trace := mustRead(t, "JOBID|NAME|SUBMIT_TIME|START_TIME|STATE|TRES_ALLOC|PRIORITY|REASON|DEPENDENCY|EXC_NODES\n"+
		"1|a|10|N/A|PENDING|gres/gpu=1|0|launch failed requeued held|(null)|\n"+
		"2|b|10|N/A|REQUEUE_HOLD|gres/gpu=1|5|None|(null)|\n"+
		"3_[1%3]|c|10|N/A|PENDING|gres/gpu=1|5|DependencyNeverSatisfied|afterok:40(failed)|\n"+
		"4|d|10|70|PENDING|gres/gpu=1|5|BeginTime|(null)|\n"+
		"5|d|10|70|PENDING|gres/gpu=1|0.00000000023283|Resources|(null)|n1\n"+
		"6|d|10|N/A|PENDING|gres/gpu=1|5|Dependency|singleton(unfulfilled)|\n")
	var got []string
	for _, j := range trace.Unfinished {
		if j.Details.Eligible == units.Never {
			got = append(got, "held")
		} else {
			got = append(got, fmt.Sprint(j.Details.Eligible, j.Details.After))
		}
	}
	if want := "held, held, held, 1m [], 0s [], 0s [4 5]"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if len(trace.Warnings) != 1 || !strings.Contains(trace.Warnings[0], "EXC_NODES") {
		t.Errorf("the warnings are %q", trace.Warnings)
	}
}

func TestScontrolShowJob(t *testing.T) {
	const shown = `JobId=9 ArrayJobId=9 ArrayTaskId=1-2%1 ArrayTaskThrottle=1 JobName=my Partition=fake
   UserId=ann(1001) GroupId=lab(100) MCS_label=N/A
   Priority=10 Nice=0 Account=lab QOS=normal
   JobState=PENDING Reason=Resources Dependency=(null)
   RunTime=00:00:00 TimeLimit=02:00:00 TimeMin=N/A
   SubmitTime=2026-03-02T08:00:00 EligibleTime=2026-03-02T08:00:00
   StartTime=Unknown EndTime=Unknown Deadline=N/A
   Partition=a,b AllocNode:Sid=login:1
   NumNodes=2-2 NumCPUs=4 NumTasks=4 CPUs/Task=1
   TRES=cpu=4,node=2
   Features=ib DelayBoot=00:00:00
   OverSubscribe=NO Contiguous=0 Licenses=solver Network=(null)
   Command=/bin/x Reservation=fake
   Switches=1@00:01:00
   TresPerTask=gres:gpu:a100:2

`
	for _, text := range []string{shown, strings.ReplaceAll(shown, "\n  ", "")} {
		wantJobs(t, mustRead(t, text).Unfinished,
			"id,submit,duration,pods,gpu,cpu,gpu_type,constraint,exclusive,switches,licenses,queue,user,account,qos,priority,limit,array,outcome",
			"9_1,0,,2,4,2,a100,ib,true,1@60,solver:1,a|b,ann,lab,normal,10,7200,9%1,pending",
			"9_2,0,,2,4,2,a100,ib,true,1@60,solver:1,a|b,ann,lab,normal,10,7200,9%1,pending")
	}
}

func TestSqueueJSONWithoutGPUTotals(t *testing.T) {
	job := func(id int, request string) string {
		return fmt.Sprintf(`{"job_id": %d, "job_state": "RUNNING", "submit_time": 1000, "start_time": 1000, "end_time": 9000, "tres_alloc_str": "node=2", %s}`, id, request)
	}
	trace := mustRead(t, `{"last_update": {"set": true, "number": 1600}, "jobs": [`+job(1, `"tres_per_job": "gres/gpu:8"`)+","+
		job(2, `"tres_per_task": "cpu=2,gres/gpu=1", "tasks": 6`)+","+job(3, `"tres_per_socket": "gres/gpu:1", "sockets_per_node": 2`)+"]}")
	var gpus []int64
	for _, j := range trace.Unfinished {
		gpus = append(gpus, j.Shape.GPUs()/units.OneGPU)
	}
	if fmt.Sprint(gpus) != "[8 6 4]" || trace.Latest != 10*units.Minute {
		t.Errorf("the jobs have %v GPUs, and the snapshot is at %v", gpus, trace.Latest)
	}
}

func TestAJobWithSeveralQOSHasTheFirst(t *testing.T) {
	trace := mustRead(t, "JOBID|QOS|SUBMIT_TIME|START_TIME|STATE|TRES_ALLOC\n1|high,low|10|N/A|PENDING|gres/gpu=1\n")
	if got := trace.Unfinished[0].Owner.QOS; got != "high" || len(trace.Warnings) != 1 {
		t.Errorf("the QOS is %q, and the warnings are %q", got, trace.Warnings)
	}
}
