package traces

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// formatSamples has a small file of each remaining format, and the jobs in it.
var formatSamples = []struct{ text, report, jobs string }{
	{
		"; UnixStartTime: 1800000000\n1 5 2 30 4 -1 -1 3 20 -1 1 7 2 -1 1 -1 -1 -1\n2 6 0 -1 4 -1 -1 4 20 -1 5 7 2 -1 1 -1 -1 -1\n3 7 -1 9 -1 -1 -1 2 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n",
		"SWF, 2 jobs from 3 rows; skipped 1 no run time",
		"id,submit,duration,pods,gpu,queue,user,account,limit,start,end,outcome 1,5,30,1,4,1,7,2,30,7,37,succeeded 3,7,9,1,2,,,,,,,",
	},
	{
		"job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue\n" +
			"1,u,lab,16,32,2,COMPLETED,2026-03-02 10:00:00,2026-03-02 10:00:05,2026-03-02 10:01:05,65,5\n" +
			"2,u,lab,0,4,1,FAILED,2026-03-02 10:00:00,2026-03-02 10:00:00,2026-03-02 10:00:09,9,0\n",
		"Helios, 1 job from 2 rows; skipped 1 no GPU; jobs without a GPU may have held cores or memory that the others needed; --keep-cpu keeps them",
		"id,submit,duration,pods,gpu,cpu,queue,user,start,end,outcome 1,0,60,2,8,16,lab,u,5,65,succeeded",
	},
	{
		"job_id,node_num,gpu_num,mem_per_pod_GB,submit_time,start_time,end_time,duration,queue,gpu_time\n" +
			"k,1,8,1,2026-03-02 10:00:00+08:00,2026-03-02 10:00:10+08:00,2026-03-02 10:00:30+08:00,30,10.0,240.0\n",
		"Acme, 1 job",
		"id,submit,duration,pods,gpu,memory,start,end k,0,20,1,8,1000000000,10,30",
	},
	{
		"name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n" +
			"p,2500,512,1,250,T4|A10|T4,BE,Running,10,90,12\nq,1000,512,1,1000,,BE,Pending,11,95,\n",
		"Alibaba v2023, 1 job from 2 rows; skipped 1 no start",
		"id,submit,duration,pods,gpu,cpu,memory,gpu_type,qos,start,end p,10,78,1,0.25,2.5,512Mi,T4|A10,BE,12,90",
	},
	{
		`[{"jobid": "j", "vc": "lab", "status": "Killed", "submitted_time": "2026-03-02 10:00:00", "attempts": [
			{"start_time": "2026-03-02 10:00:05", "end_time": "2026-03-02 10:00:10", "detail": []},
			{"start_time": "2026-03-02 10:00:20", "end_time": "2026-03-02 10:00:45", "detail": [{"gpus": ["a", "b"]}, {"gpus": ["a", "b"]}]}]},
		  {"jobid": "k", "submitted_time": "2026-03-02 10:00:00", "attempts": [{"start_time": "2026-03-02 10:00:05", "end_time": "None"}]}]`,
		"Philly, 1 job from 2 rows; skipped 1 no end",
		"id,submit,duration,pods,gpu,queue,start,end,outcome j,0,40,2,2,lab,5,45,cancelled",
	},
	{
		`{"total_count": 4, "jobs": [` + githubJSON(1, "completed", "success", "r1", 20) + `,` + githubJSON(2, "completed", "skipped", "", 5) + `]}` +
			`{"total_count": 4, "jobs": [` + githubJSON(3, "completed", "cancelled", "", 9) + `,` + githubJSON(4, "queued", "", "", -1) + `]}`,
		"GitHub Actions, 1 job from 4 rows; skipped 1 skipped, 1 no runner, 1 no start",
		"id,submit,duration,pods,gpu,queue,start,end,outcome 1,0,15,1,1,gpu+self-hosted,5,20,succeeded",
	},
}

func githubJSON(id int, status, conclusion, runner string, end int) string {
	return fmt.Sprintf(`{"id": %d, "run_id": 9, "status": %q, "conclusion": %q, "runner_name": %q, "labels": ["self-hosted", "GPU"],
		"created_at": %s, "started_at": %s, "completed_at": %s}`, id, status, conclusion, runner, second(0), second(5), second(end))
}

func TestOtherFormats(t *testing.T) {
	for _, sample := range formatSamples {
		trace := mustRead(t, sample.text)
		wantReport(t, trace.Files[0], "a: "+sample.report)
		wantJobs(t, trace.Jobs, strings.Fields(sample.jobs)...)
	}
}

func TestSWFRequestedProcessors(t *testing.T) {
	trace, err := readTexts(Options{Map: map[string]string{"gpu": "requested"}}, formatSamples[0].text)
	if err != nil || trace.Jobs[0].Shape.GPUs() != 3000 {
		t.Errorf("got %v, %v", trace, err)
	}
}

// The public traces may not be passed on, so they are read from beside the checkout if they are there.
func TestPublicTraces(t *testing.T) {
	const folder = "../../shared/traces"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the public traces are absent")
	}
	for _, want := range []struct {
		file                 string
		rows, jobs           int
		gpuSeconds, meanWait float64
	}{
		{"acme/trace_kalos_two_rows.csv", 2, 2, 4992, 11},
		{"acme/trace_seren_two_rows.csv", 2, 2, 22480, 22.5},
		{"alibaba-gpu-v2023/openb_pod_list_gpuspec33.csv", 8152, 6203, 185294426.97, 69.95},
		{"argo/dag-failed.yaml", 9, 6, 52, -1},
		{"argo/dag-retries-running.yaml", 8, 3, 10, -1},
		{"argo/diamond-list.json", 0, 0, 0, -1},
		{"argo/diamond-workflow.json", 1, 1, 64, -1},
		{"argo/kubeflow-xgboost.json", 16, 7, 2050, -1},
		{"github-actions/pytorch-2022.json", 6, 0, 0, -1},
		{"github-actions/tenstorrent-12007373278.json", 9, 9, 560, 27.22},
		{"github-actions/tenstorrent-12083382635.json", 21, 13, 8054, 28},
		{"github-actions/tenstorrent-14468030535.json", 5, 5, 48989, 27549.8},
		{"helios/cluster_log_three_rows.csv", 3, 3, 713077, 0},
		{"helios/venus_2vc_sept2020.csv", 1867, 1867, 425944113, -1},
		{"kubernetes/dlts-unscheduled-pods.json", 2, 0, 0, -1},
		{"kubernetes/gke-pytorch-pods.json", 2, 2, 1182, 0.5},
		{"kubernetes/hkube-jobs.json", 4, 0, 0, -1},
		{"kubernetes/openpai-pods.json", 3, 0, 0, -1},
		{"kueue/workloads-preemption.json", 2, 0, 0, -1},
		{"philly/cluster_job_log_one_job.json", 1, 1, 1546104, 30},
		{"philly/jobs-with-attempts.json", 3034, 3034, 2794830565, 3710.25},
		{"philly/philly.csv", 82247, 82247, 3521082502, -1},
		{"sacct/graham-2021-gpu-jobs.csv", 12591, 12591, 325586053, 109942.17},
		{"sacct/meta-multiline.txt", 6, 2, 103664640, 8178.5},
		{"sacct/mila-slurm_21_8_8.json", 1, 1, 94363, 0},
		{"sacct/mila-slurm_23_11_5.json", 1, 0, 0, -1},
		{"sacct/mila-slurm_23_2_6.json", 1, 0, 0, -1},
		{"sacct/slurmweb-25_11.json", 1, 0, 0, -1},
		{"sacct/uio-2025-05-relaid.psv", 876, 84, 140399, 6118.18},
		{"sacct/uio-2025-09.psv", 301, 47, 110363, 2411.38},
		{"swf/KTH-SP2.swf", 28481, 28481, 2018529240, 15385.26},
		{"swf/hpc2n-head.swf", 3170, 3145, 503655194, 17285.42},
	} {
		trace := readFiles(t, Options{}, filepath.Join(folder, want.file))
		wait := 0.0
		for _, j := range trace.Jobs {
			h := j.More().Recorded
			wait += (cmp.Or(h.FirstStart, h.Start).At - j.Submit).Seconds() / float64(len(trace.Jobs))
		}
		if got := gpuSeconds(trace.Jobs); trace.Files[0].Rows != want.rows || len(trace.Jobs) != want.jobs ||
			math.Abs(got-want.gpuSeconds) > 0.01 || want.meanWait >= 0 && math.Abs(wait-want.meanWait) > 0.01 {
			t.Errorf("%s: %.2f GPU-seconds, mean wait %.2f; want %v", trace.Files[0], got, wait, want)
		}
	}
}

func TestFullWidthOutcome(t *testing.T) {
	trace := mustRead(t, "submit,duration,status\n0,5,Ｋｉｌｌｅｄ\n")
	if got := trace.Jobs[0].More().Recorded.Outcome.String(); got != "cancelled" {
		t.Errorf("the outcome is %s", got)
	}
}
