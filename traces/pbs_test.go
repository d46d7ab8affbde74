package traces

import (
	"strings"
	"testing"
)

const (
	pbsMonday = `03/02/2026 08:00:00;L;license;floating license hour:0 day:0 month:0 max:0
03/02/2026 08:00:00;Q;1.srv;queue=gpu
03/02/2026 08:00:10;S;1.srv;user=ann queue=gpu ctime=1772438400 start=1772438410 Resource_List.ngpus=4 Resource_List.nodect=2
03/02/2026 08:00:20;S;5.srv;user=ann queue=gpu ctime=1772438415 start=1772438420 Resource_List.ngpus=1
03/02/2026 08:00:30;Q;6.srv;user=ann queue=gpu ctime=1772438430 Resource_List.ngpus=1
03/02/2026 08:00:31;D;6.srv;requestor=ann@login
`
	pbsTuesday = `03/03/2026 08:00:10;E;1.srv;user=ann group=lab account="big model" jobname=a;b queue=gpu ctime=1772438400 etime=1772438405 start=1772438410 ` +
		`Resource_List.select=2:ncpus=8:ngpus=2:mem=16gb:gpu_model=a100 Resource_List.ngpus=4 Resource_List.nodect=2 Resource_List.walltime=48:00:00 end=1772524810 Exit_status=0
03/03/2026 08:01:00;E;2[].srv;user=bo ctime=1772438401 start=1772438401 Resource_List.ngpus=1 end=1772524860 Exit_status=0
03/03/2026 08:01:00;E;2[1].srv;user=bo group=lab project=_pbs_project_default queue=gpu ctime=1772438401 start=1772524800 Resource_List.select=ngpus=1 end=1772524860 Exit_status=271
03/03/2026 08:02:00;E;3.torque;user=bo queue=gpu ctime=1772438402 start=1772524800 Resource_List.nodes=2:ppn=4:gpus=3:shared end=1772524920 Exit_status=0
03/03/2026 08:02:00;E;4.srv;user=bo queue=cpu ctime=1772438403 start=1772524800 Resource_List.ncpus=4 end=1772524920 Exit_status=0
`
)

func TestPBS(t *testing.T) {
	for _, logs := range [][]string{{pbsMonday, pbsTuesday}, {pbsTuesday, pbsMonday}, {pbsMonday + pbsTuesday}} {
		trace := mustRead(t, logs...)
		wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,cpu,memory,gpu_type,queue,user,account,limit,eligible,start,end,outcome",
			"1,0,86400,2,2,8,16Gi,a100,gpu,ann,big model,172800,5,10,86410,succeeded",
			"2[1],1,60,1,1,0,0,,gpu,bo,lab,,,86400,86460,failed",
			"3,2,120,2,3,4,0,,gpu,bo,,,,86400,86520,succeeded")
		if len(trace.Unfinished) != 1 || trace.Unfinished[0].ID != "5" {
			t.Errorf("unfinished: %v", trace.Unfinished)
		}
	}
	cut, _, _ := strings.Cut(pbsTuesday, "end=")
	_, err := readTexts(Options{}, cut)
	wantError(t, err, "a:1:", "cut short")
	_, err = readTexts(Options{}, strings.Replace(pbsTuesday, "select=ngpus=1", "select=ngpus=one", 1))
	wantError(t, err, "a:3:", `ngpus is "one"`)
}

func TestLogsOfOtherSchedulersAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`"JOB_FINISH" "10.1" 1772442001 1 1001 "job" "job"`:                                        "LSF",
		"# Version: 8.1.9\nall.q:n1:lab:ann:j:7:sge:0:1772438400:1772438410:1772438500:0:0:90:1\n": "Grid Engine",
		"Owner = \"ann\"\nQDate = 1772438400\n":                                                    "HTCondor",
		"Job Id: 1.srv\n    Job_Name = j\n":                                                        "qstat",
	} {
		_, err := readTexts(Options{}, text)
		wantError(t, err, "a:1:", want)
	}
}

func FuzzReadPBS(f *testing.F) { fuzzRead(f, pbsMonday+pbsTuesday) }
