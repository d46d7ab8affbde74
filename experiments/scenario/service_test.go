package scenario_test

import "testing"

func TestServiceSettings(t *testing.T) {
	const text = `
gpus: 1
workload: {generate: {a: {count: 1, at: 1m, duration: 10m}}}
services: {llm: {idle: 1h}}
`
	event := func(at, set string) string { return "events.e={at: " + at + ", set: {" + set + "}}" }
	checkTimelines(t, text, map[string]timeline{
		"the job waits for the reaper":       {ends: "1h10m"},
		"an event scales it to zero":         {set: event("5m", "services.llm.replicas: 0"), ends: "15m"},
		"an event removes it":                {set: event("5m", "services.llm: null"), ends: "15m"},
		"an event shortens its idle time":    {set: event("5m", "services.llm.idle: 20m"), ends: "30m"},
		"an event ends its traffic":          {set: "services.llm.requests=1s, " + event("2h", "services.llm.requests: null"), ends: "3h9m59s"},
		"an event adds it":                   {set: "services=null, " + event("30s", "services.llm: {idle: 5m}"), ends: "15m30s"},
		"traffic is followed to a late end":  {set: "services.llm={requests: 1m, until: 30d}", ends: "30d1h9m"},
		"a window makes room":                {set: "services.llm.idle=never, windows.w={at: 2h1m, duration: 30m, tick: 5m}", ends: "2h15m"},
		"a job of higher priority evicts it": {set: "preemption.policy=priority, workload.generate.a.priority=1", ends: "11m"},
		"an event shrinks it while it is busy": {
			set: "gpus=2, services.llm={gpu: 2, requests: 1s}, " + event("5m", "services.llm.gpu: 1"), ends: "15m"},
		"an event takes a replica away": {
			set: "gpus=2, services.llm.replicas=2, " + event("5m", "services.llm.replicas: 1"), ends: "15m"},
		"the job waits for the night": {set: "gpus=2, services.llm.daily={0h: 2, '20:30': 1}", ends: "20h40m"},
		"the cycle goes by the clock": {
			set: "gpus=2, origin=2026-03-02T18:00:00+01:00, services.llm.daily={8h: 2, '20:30': 1}", ends: "2h40m"},
		"an autoscaler launches for it": {
			set: "gpus=null, nodes.c={gpu: 1, autoscale: {boot: 5m, max: 1}}", ends: "1h15m"},

		"it is too large":           {set: "services.llm={gpu: 2, requests: 1ms}", ends: "11m", fault: "services.llm never starts"},
		"a window misses its tick":  {set: "windows.w={at: 1m, duration: 2m, tick: 5m}", ends: "1h10m", fault: "before its first tick"},
		"an hour with no unit":      {set: "services.llm.daily={8: 2}", fault: "not a time of day"},
		"replicas given twice":      {set: "services.llm={replicas: 2, daily: {8h: 2}}", fault: "leave one of them out"},
		"a gap of zero":             {set: "services.llm.requests=0s", fault: "gap between requests"},
		"an end without a stream":   {set: "services.llm.until=1h", fault: "there is none"},
		"a window without a length": {set: "windows.w={at: 1h}", fault: "needs a length"},
	})
}
