package traces

import (
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fuzzRead holds that any input is either refused by name, or gives jobs that
// can be run, and that survive being written and read again.
func fuzzRead(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := readTexts(Options{}, text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a:") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		if report := trace.Files[0]; report.Jobs != len(trace.Jobs) || report.Usable < report.Jobs {
			t.Fatalf("%d jobs, but %s", len(trace.Jobs), report)
		}
		ids := map[string]bool{}
		for i, j := range trace.Jobs {
			if ids[j.ID] || j.ID == "" || j.Submit < trace.Jobs[max(i-1, 0)].Submit || j.Submit < 0 || max(j.Submit, j.Duration, j.Limit) > units.MaxTime || j.Shape.GPUs() < 0 {
				t.Fatalf("job %+v", j)
			}
			ids[j.ID] = true
		}
		if len(trace.Jobs) == 0 {
			return
		}
		again, err := readTexts(Options{}, asCSV(trace.Jobs))
		if err != nil || !sameWork(trace.Jobs, again.Jobs) {
			t.Fatalf("%v when reading\n%s", err, asCSV(trace.Jobs))
		}
	})
}

func sameWork(a, b []sim.Job) bool {
	for i := range min(len(a), len(b)) {
		// Past 2^53 a number of seconds or GPUs has no exact text.
		if a[i].Submit/units.Second != b[i].Submit/units.Second || a[i].Shape.GPUs()/1e6 != b[i].Shape.GPUs()/1e6 {
			return false
		}
	}
	return len(a) == len(b)
}

func FuzzReadTable(f *testing.F) {
	fuzzRead(f, "id,submit,duration,gpu,pods,after,memory\na,0,5,1,2,,1Gi\n\"b\",1m,1:30,0.5,1,a,\n",
		"Jobs\n\nSubmit;Start;End;GPUs;Nodes\n13/03/2026 10:00;13/03/2026 10:05;14 Mar 2026;10;3\n",
		`submit,pod_sets,constraints`+"\n"+`0,"[{""pods"":2,""requests"":{""gpu"":""1""}}]",`+"\n",
		"submit,start,state\n0,5,COMPLETED\n", formatSamples[0].text, formatSamples[1].text, formatSamples[3].text, gzipped("submit\n1\n"), wide("submit\n1\n", false))
}

func FuzzReadSlurm(f *testing.F) {
	const rows = "1|a|b|u|p|10|10|20|30|0:10|5|REQUEUED|gres/gpu=1|gres/gpu:a=3,node=2\n1|a\nb|u|p|30|40|50|60|0:10|5|FAILED|cpu=1,gres/gpu=1|cpu=1,gres/gpu=1\n" +
		"1.0|a|||10|10|20|30|0:10||FAILED||\n2_[1-9:2%2]|a|u|p|10|Unknown|Unknown|Unknown|0:00|UNLIMITED|PENDING|gres/gpu=1|\n"
	fuzzRead(f, sacctHeader+rows, strings.ReplaceAll(sacctHeader+rows, "|", ","),
		"JobID Submit Start End  AllocTRES\n----- ------ ----- --- ----------\n    1     10    20  30 gres/gpu=1\n",
		"JOBID|SUBMIT_TIME|START_TIME|STATE|TRES_ALLOC|DEPENDENCY\n1_[1-3]|10|N/A|PENDING|gres/gpu=1|\n2_[2-4%2]|10|N/A|PENDING|gres/gpu=1|aftercorr:1_*,afterok:1_2\n",
		"JobId=1 UserId=u(1) JobState=COMPLETED StartTime=20 EndTime=30 NodeList=n Tres=gres/gpu=1 SubmitTime=10\n",
		`{"jobs":[{"job_id":1,"array":{"job_id":1,"task":"0x6"},"time":{"submission":9,"start":10,"end":20,"limit":{"set":true,"number":5}},`+
			`"state":{"current":["FAILED"]},"tres":{"allocated":[{"type":"gres","name":"gpu","count":2}]}}]}`)
}

func FuzzReadObjects(f *testing.F) {
	fuzzRead(f, pipelineJSON(""), list(jobJSON("j"), workloadJSON("w", ownedBy("j"), 1, 9), podJSON("p", ownedBy("j"), 1, 2, 3, 4)),
		formatSamples[4].text, formatSamples[5].text, `[{"id":1,"submit":0,"after":[]},{"id":2,"submit":"5s","after":[1]}]`,
		`{"kind":"Workflow","metadata":{"name":"w","creationTimestamp":"2026-03-02T08:00:00Z"},"spec":{"templates":[{"name":"p","container":{}},`+
			`{"name":"d","dag":{"tasks":[{"name":"a","template":"s","depends":"b"},{"name":"b","template":"p","withItems":[1,2]}]}},`+
			`{"name":"s","steps":[[{"name":"x","template":"p"}],[{"name":"y","template":"d"}]]}]},`+
			`"status":{"nodes":{"w":{"name":"w","type":"DAG","templateName":"d","phase":"Running"}}}}`,
		"kind: List\nitems:\n- &a {kind: Node, metadata: {name: n}}\n- {<<: *a, kind: Pod}\n")
}

// FuzzReadOptions holds that no --map, --columns or --zone loses a row unreported, or gives a time out of range.
func FuzzReadOptions(f *testing.F) {
	f.Add("duration", "took:min", "", "Europe/Oslo")
	f.Add("cards", "total_gpu", "id,submit:ms,start,took,cards", "+02:00")
	f.Add("submit", "n:excel", "n|x|y|z|gpu", "")
	f.Fuzz(func(t *testing.T, ours, theirs, columns, zone string) {
		opts := Options{Map: map[string]string{ours: theirs}, Columns: strings.Fields(columns), Zone: zone}
		trace, err := readTexts(opts, "n,submit,start,took,cards\n46000,2026-03-02 10:00,2026-03-02 10:05,5,2\n46001,2026-03-02 11:00,,7.5,1\n")
		if err != nil {
			return
		}
		if trace.Files[0].Rows < 2 {
			t.Fatal(trace.Files[0])
		}
		for _, j := range trace.Jobs {
			if j.Submit < 0 || max(j.Submit, j.Duration, j.Limit) > units.MaxTime || j.Shape.GPUs() < 0 {
				t.Fatalf("job %+v", j)
			}
		}
	})
}
