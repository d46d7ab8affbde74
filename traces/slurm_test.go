package traces

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const sacctHeader = "JobID|JobName|User|Partition|Submit|Eligible|Start|End|Elapsed|Timelimit|State|ReqTRES|AllocTRES\n"

func jobNamed(t *testing.T, jobs []sim.Job, id string) *sim.Job {
	t.Helper()
	at := slices.IndexFunc(jobs, func(j sim.Job) bool { return j.ID == id })
	if at < 0 {
		t.Fatalf("there is no job %s", id)
	}
	return &jobs[at]
}

// One set of awkward jobs on a real Slurm, exported in many ways. Without -D the
// first run of the requeued job is missing.
func TestEveryExportOfOneSlurmCluster(t *testing.T) {
	columns := strings.Split("JobID,JobName,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,ReqTRES,AllocTRES,NodeList,Priority", ",")
	for file, want := range map[string]struct {
		jobs, rows, unfinished int
		gpuSeconds             float64
	}{
		"sacct.txt": {21, 32, 6, 677}, "epoch.txt": {21, 32, 6, 677}, "comma.txt": {21, 32, 6, 677}, "noheader.txt": {21, 32, 6, 677},
		"sacct.json.gz": {21, 32, 6, 677}, "parsable2-D.txt": {21, 62, 6, 677}, "by-id.txt": {21, 36, 17, 677}, "raw.txt": {21, 32, 4, 677},
		"trailing-bar.txt": {21, 60, 6, 657}, "fixed-X-wide.txt": {21, 31, 6, 657}, "jobcomp.txt": {22, 26, 0, 654},
	} {
		var opts Options
		if file == "noheader.txt" {
			opts.Columns = columns
		}
		trace := readFiles(t, opts, "testdata/messy/"+file)
		if len(trace.Jobs) != want.jobs || trace.Files[0].Rows != want.rows || len(trace.Unfinished) != want.unfinished || gpuSeconds(trace.Jobs) != want.gpuSeconds {
			t.Errorf("%s, %d unfinished, %v GPU-seconds; want %v", trace.Files[0], len(trace.Unfinished), gpuSeconds(trace.Jobs), want)
		}
	}
	for file, cause := range map[string]string{"default.txt": "no submit times", "fixed.txt": "cut \"billing=1+\" short", "noheader.txt": "--columns", "squeue.txt": "squeue -a -O"} {
		_, err := readPaths(Options{}, "testdata/messy/"+file)
		wantError(t, err, cause, "export again with")
	}
}

func TestSlurmFormatsAgreeOnEveryField(t *testing.T) {
	want := readFiles(t, Options{}, "testdata/messy/sacct.txt")
	for _, file := range []string{"epoch.txt", "comma.txt", "parsable2-D.txt", "sacct.json.gz"} {
		got := readFiles(t, Options{}, "testdata/messy/"+file)
		if diff := differences(want.Jobs, got.Jobs) + differences(want.Unfinished, got.Unfinished); diff != "" {
			t.Errorf("%s:\n%s", file, diff)
		}
	}
}

func TestAwkwardSlurmJobs(t *testing.T) {
	trace := readFiles(t, Options{}, "testdata/messy/by-id.txt")
	var some []sim.Job
	for _, id := range []string{"2", "9", "8", "18", "20", "21", "22"} {
		some = append(some, *jobNamed(t, trace.Jobs, id))
	}
	wantJobs(t, some,
		"id,submit,duration,pods,gpu,cpu,memory,gpu_type,queue,user,account,qos,limit,eligible,first_start,start,end,outcome",
		"2,1,15,1,1,1,1Gi,,gpu,slurmlab,beta,normal,60,,,1,16,succeeded",
		"9,6,10,1,2,1,1Gi,,gpu,slurmlab,alpha,normal,60,20,,20,30,succeeded",
		"8,5,86,1,1,1,1Gi,v100,gpu,slurmlab,alpha,normal,60,,,5,91,failed",
		"18,40,12,2,5,1,1Gi,a100,gpu,slurmlab,gamma,normal,60,,,40,52,succeeded",
		"20,58,11,1,4,32,32Gi,,debug,slurmlab,alpha,normal,1800,,,58,69,succeeded",
		"21,60,30,1,2,1,1Gi,a100,gpu,slurmlab,alpha,normal,120,,60,81,101,succeeded",
		"22,62,20,1,1,1,1Gi,a100,gpu,slurmlab,alpha,normal,120,,,62,92,succeeded")
	if held := jobNamed(t, trace.Unfinished, "34"); held.Details.Eligible != units.Never {
		t.Errorf("the held job is eligible at %v", held.Details.Eligible)
	}
	if array := jobNamed(t, trace.Unfinished, "29_5").Details.Array; *array != (sim.Array{Name: "29", Limit: 2}) {
		t.Errorf("task 5 is of the array %v", array)
	}
	if trace.Latest != 164*units.Second {
		t.Errorf("the export was taken at 164 s, not %v", trace.Latest)
	}
	if all := readFiles(t, Options{KeepCPU: true}, "testdata/messy/sacct.txt"); len(all.Jobs) != 22 {
		t.Errorf("got %d jobs with the one that has no GPU", len(all.Jobs))
	}
}

func TestRunsOfOneSlurmJob(t *testing.T) {
	const tres = "|gres/gpu=1|gres/gpu=1\n"
	trace := mustRead(t,
		sacctHeader+
			"1|two\nlines|u|p|1800000000|1800000000|1800000000|1800000050|00:00:50|UNLIMITED|PREEMPTED"+tres+
			"2|\"|u|p|1800000001|1800000001|1800000001|Unknown|00:01:00|UNLIMITED|RUNNING"+tres,
		sacctHeader+
			"1|x|u|p|1800000050|1800000170|1800000200|1800000300|00:01:40|UNLIMITED|COMPLETED"+tres+
			"2|x|u|p|1800000001|1800000001|1800000001|1800000091|00:01:30|00:01:00|COMPLETED"+tres+
			"3|x|u|p|1800000002|1800000002|1800000009|1800000009|00:00:00|UNLIMITED|CANCELLED by 7|gres/gpu=1|\n")
	wantJobs(t, trace.Jobs,
		"id,submit,duration,pods,gpu,queue,user,limit,first_start,start,end,outcome,preemptions",
		"1,0,100,1,1,p,u,,0,200,300,succeeded,1",
		"2,1,90,1,1,p,u,90,,1,91,succeeded,0")
	if len(trace.Unfinished) != 0 {
		t.Errorf("a job that a later file shows ended is still running: %v", trace.Unfinished)
	}
}

func TestSqueue(t *testing.T) {
	want := []string{
		"id,submit,duration,pods,gpu,queue,user,limit,after_ok,start,end,outcome",
		"1,0,,1,2,gpu,ann,300,,1,,running",
		"2,5,,2,4,gpu|debug,ann,86400,1,,,pending",
	}
	const header = "JOBID|USER|PARTITION|SUBMIT_TIME|START_TIME|TIME_LIMIT|STATE|NODES|TRES_PER_NODE|TIME|DEPENDENCY\n"
	const rows = "2|ann|gpu,debug|2026-03-02T10:00:05|2026-03-02T10:05:01|1-00:00:00|PENDING|2|gres:gpu:4|0:00|afterok:1(unfulfilled)\n" +
		"1|ann|gpu|2026-03-02T10:00:00|2026-03-02T10:00:01|5:00|RUNNING|1|gres/gpu:2|0:09|(null)\n"
	wantJobs(t, mustRead(t, header+rows).Unfinished, want...)
	lower := mustRead(t, strings.ToLower(header)+rows)
	wantJobs(t, lower.Unfinished, want...)
	if format := lower.Files[0].Format; format != "squeue" {
		t.Errorf("a header in lower case is taken for %s", format)
	}
	stateless := strings.Replace(rows, "PENDING", "", 1)
	wantJobs(t, mustRead(t, header+stateless).Unfinished, want...)
	if warnings := mustRead(t, header+strings.Replace(stateless, "|0:00|", "||", 1)).Warnings; !strings.Contains(strings.Join(warnings, ""), "a start but no state") {
		t.Errorf("a job with neither a state nor a time used gives the warnings %q", warnings)
	}
	wantJobs(t, mustRead(t, `{"jobs": [
		{"job_id": 1, "user_name": "ann", "partition": "gpu", "job_state": "RUNNING", "submit_time": 1800000000, "start_time": 1800000001,
		 "end_time": 1800000301, "time_limit": 5, "tres_alloc_str": "gres/gpu=2,node=1"},
		{"job_id": 2, "user_name": "ann", "partition": "gpu,debug", "job_state": ["PENDING"], "submit_time": {"set": true, "number": 1800000005},
		 "time_limit": {"set": true, "number": 1440}, "tres_req_str": "node=2,gres/gpu=8", "dependency": "afterok:1"}]}`).Unfinished, want...)
}

func TestSlurmDependencies(t *testing.T) {
	queue := func(first, second, dependency string) string {
		return "JOBID|SUBMIT_TIME|START_TIME|STATE|TRES_ALLOC|DEPENDENCY\n" +
			first + "|10|N/A|PENDING|gres/gpu=1|(null)\n" + second + "|10|N/A|PENDING|gres/gpu=1|" + dependency + "(unfulfilled)\n"
	}
	for _, c := range []struct{ first, second, dependency, want string }{
		{"1_[1-2]", "2_[1-2]", "afterok:1_*", "[] [] [1_1 1_2] [1_1 1_2]"},
		{"1_[2-3]", "2_[1-3]", "aftercorr:1_*", "[] [] [] [1_2] [1_3]"},
		{"1_[1-2]", "2_[1-2%1]", "aftercorr:1_*", "[] [] [1_1] [1_2]"},
		{"1_[1-2]", "2_2", "aftercorr:1_*", "[] [] [1_2]"},
		{"1", "2_[1-2]", "aftercorr:1", "[] [1] [1]"},
		{"1", "2", "afternotok:1", "[] [1] warned"},
	} {
		trace := mustRead(t, queue(c.first, c.second, c.dependency))
		var got []string
		for _, j := range trace.Unfinished {
			got = append(got, fmt.Sprint(j.Details.After))
		}
		if len(trace.Warnings) > 0 {
			got = append(got, "warned")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	_, err := readTexts(Options{}, queue("1_[1-50000]", "2_[1-50000]", "afterok:1_*"))
	wantError(t, err, "a:3:", "20 million pairs")
}
