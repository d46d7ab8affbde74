package traces

import (
	"strings"
	"testing"
)

// wantWarnings holds that there is one warning for each part, in order.
func wantWarnings(t *testing.T, trace *Trace, parts ...string) {
	t.Helper()
	if len(trace.Warnings) != len(parts) {
		t.Fatalf("got the warnings %q, want %q", trace.Warnings, parts)
	}
	for i, part := range parts {
		if !strings.Contains(trace.Warnings[i], part) {
			t.Errorf("the warning %q lacks %q", trace.Warnings[i], part)
		}
	}
}

// Each table has two jobs of 2 GPUs that are a day apart, and run for a minute and for 90.
func TestFormsThatNeedAGuess(t *testing.T) {
	const header = "submit,duration,gpu\n"
	for name, c := range map[string]struct {
		text     string
		opts     Options
		warnings []string
	}{
		"milliseconds": {text: "submit,start,end,gpu\n1772438400000,1772438400000,1772438460000,2\n1772524800000,1772524800000,1772530200000.0,2\n1772524800000,0,0,2\n",
			warnings: []string{"milliseconds since 1970"}},
		"nanoseconds":     {text: header + "1772438400000000000,60,2\n1.7725248e+18,5400,2\n", warnings: []string{"nanoseconds since 1970"}},
		"ISO durations":   {text: header + "0,PT1M,2\nP1D,P0DT1.5H0M0S,2\n"},
		"dates in digits": {text: header + "20260331,60,2\n20260401,5400,2\n", warnings: []string{"--map submit=submit:s"}},
		"times in digits": {text: header + "20260331080000,60,2\n202604010800,5400,2\n", warnings: []string{"read as dates"}},
		"compact stamps":  {text: header + "20260331_0800,60,2\n20260401 08:00:00,5400,2\n"},
		"year first":      {text: header + "26-03-02 08:00,60,2\n26-03-03 08:00,5400,2\n", warnings: []string{"year first; give --dates"}},
		"year last":       {text: header + "13/03/26,60,2\n14/03/26,5400,2\n", warnings: []string{"year last; give --dates"}},
		"order given":     {text: header + "11/12/31,60,2\n12/01/01,5400,2\n", opts: Options{Dates: "ymd"}},
		"date and time":   {text: "date,time,duration,gpu\n2026-03-02,9:00,60,2\n2026-03-03,9:00 AM,5400,2\n"},
		"own date":        {text: "submit_date,submit_time,duration,gpu\n13/03/2026,09:00:00,60,2\n14/03/2026,09:00:00,5400,2\n"},
		"short clock":     {text: header + "0,1:00,2\n1d,90:00,2\n", warnings: []string{"--map duration=duration:h"}},
		"hours":           {text: "submit,Runtime (hh:mm),gpu\n0,0:01,2\n1d,1:30,2\n"},
		"other names":     {text: "submit,serviceMins,gpus_req\n0,1,2\n1d,90,2\n", warnings: []string{`"gpus_req" was read`, `"serviceMins" was read`}},
		"in records": {text: `{"submit":0,"actual_run_time":60,"resources":{"nvidia.com/gpu":2}}` + "\n" + `{"submit":86400,"actual_run_time":5400,"resources":{"nvidia.com/gpu":2}}`,
			warnings: []string{`"resources.nvidia.com.gpu" was read`, `"actual_run_time" was read`}},
		"totals":    {text: ",id,submit,duration,gpu\n,a,0,60,2\n,b,86400,5400,2\n,Total,86400,5460,4\n,Average,43200,2730,2\n,Summe,,,\n"},
		"named sum": {text: "id,submit,duration,gpu\nmean,0,60,2\nsum,86400,5400,2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			trace, err := readTexts(c.opts, c.text)
			if err != nil {
				t.Fatal(err)
			}
			j := trace.Jobs
			if len(j) != 2 || (j[1].Submit-j[0].Submit).String() != "1d" || j[0].Duration.String() != "1m" || j[1].Duration.String() != "1h30m" || gpuSeconds(j) != 10920 {
				t.Errorf("got\n%s", asCSV(j))
			}
			wantWarnings(t, trace, c.warnings...)
		})
	}
}

func TestDoubtsAreTold(t *testing.T) {
	for text, want := range map[string]string{
		"submit,duration,Timelimit\n0,3000,60\n":                                             "--map limit=Timelimit:min",
		"submit,duration,memory\n0,1,128\n":                                                  "--map memory=memory:Gi",
		"submit,duration,cpu\n0,1,4000\n":                                                    "--map cpu=cpu:milli",
		"submit,duration,start,end\n0,90,0,5400\n":                                           "--map duration=duration:min",
		"submit,duration\n0,36000000\n":                                                      "--map duration=duration:ms",
		"submit,duration,cpu,Graphics cards in use\n0,1,4,2\n":                               "--map 'gpu=Graphics cards in use'",
		"submit,walltime\n0,01:00:00\n":                                                      "--map duration=walltime",
		"submit,duration\n23:50:00,5\n00:10:00,5\n":                                          "pass midnight",
		"submit,duration\n1.77244E+09,5\n":                                                   "rounded",
		"submit,start,end\n500,0,10\n":                                                       "start is before the submit for 1 job",
		"submit,duration,start,end\n2026-03-29 01:00,1h,2026-03-29 01:30,2026-03-29 03:30\n": "--zone",
	} {
		wantWarnings(t, mustRead(t, text), want)
	}
	for _, text := range []string{
		"submit,start,end\n,,85.0\n40000.0,40010.0,40910.0\n", "submit,duration,memory,limit\n0,3000,128Mi,1m\n", "submit,duration,gpu,gpu_util\n0,1,1,93\n",
	} {
		wantWarnings(t, mustRead(t, text))
	}
}

func TestTimesOfDay(t *testing.T) {
	trace := mustRead(t, "submit,start,end\n09:00,9:30,14:15\n")
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,start,end", "1,32400,17100,1,1,34200,51300")
	wantWarnings(t, trace, "times of one day")
}

func TestFractionsOfAGPUFitOnOne(t *testing.T) {
	trace := mustRead(t, "submit,duration,gpu\n0,1,0.3333\n0,1,1/3\n0,1,0.16667\n0,1,0.0001\n")
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu", "1,0,1,1,0.333", "2,0,1,1,0.333", "3,0,1,1,0.166", "4,0,1,1,0.001")
}

func TestTheHourThatRepeats(t *testing.T) {
	// Go takes the second pass in one of these zones, and the first in the other.
	for zone, hour := range map[string]string{"Europe/Oslo": "2026-10-25 02", "America/New_York": "2026-11-01 01"} {
		rows := strings.ReplaceAll("submit,start,end,duration\n@:40,@:50,@:10,20m\n@:55,@:05,@:15,10m\n", "@", hour)
		trace, err := readTexts(Options{Zone: zone}, rows)
		if err != nil {
			t.Fatal(err)
		}
		wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,start,end", "1,0,1200,1,1,600,1800", "2,900,600,1,1,1500,2100")
		wantWarnings(t, trace)

		trace, err = readTexts(Options{Zone: zone}, strings.ReplaceAll("submit,duration\n@:50,5\n@:10,5\n", "@", hour))
		if err != nil {
			t.Fatal(err)
		}
		wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu", "1,0,5,1,1", "2,1200,5,1,1")
		wantWarnings(t, trace, "hour that repeats")
	}
}

func TestClocksOfSeveralFiles(t *testing.T) {
	const epoch = "id,submit,duration\nb,1772438460,5\n"
	trace := mustRead(t, "id,submit,duration\na,2026-03-02T08:00:00Z,5\n", epoch)
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu", "a,0,5,1,1", "b,60,5,1,1")
	wantWarnings(t, trace, "b: its times were read as seconds since 1970")
	wantWarnings(t, mustRead(t, "id,submit,duration\na,0,5\n", epoch), "decades apart")
	wantWarnings(t, mustRead(t, "submit,memory\n0,8\n", "submit,memory\n1,8\n", "submit,memory\n2,8\n"), "a and 2 more files: memory")
}
