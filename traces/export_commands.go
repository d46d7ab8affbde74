package traces

// The commands that export what each reader needs, for messages.
const (
	sacctCommand = "sacct -a -X -D -P -S now-30days -E now " +
		"-o JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,ReqTRES,AllocTRES,Priority"
	squeueCommand = "squeue -a -O 'JobArrayID:|,UserName:|,Account:|,Partition:|,QOS:|,SubmitTime:|,StartTime:|,TimeLimit:|," +
		"State:|,NumNodes:|,tres-alloc:|,tres-per-node:|,PriorityLong:|,Reason:|,Dependency:'"
	githubCommand = "gh api --paginate 'repos/OWNER/REPO/actions/runs/RUN/jobs?filter=all'"
	podsCommand   = "kubectl get pods -A -o json"
)

// exportCommands is keyed by FileReport.Format.
var exportCommands = map[string]string{
	"sacct":           sacctCommand,
	"sacct JSON":      "sacct -a -D --json -S now-30days -E now",
	"GitHub Actions":  githubCommand,
	"Argo Workflows":  "kubectl get workflows,pods -A -o json",
	"Kueue Workloads": "kubectl get workloads -A -o json",
	"Kubernetes Jobs": "kubectl get jobs,pods -A -o json",
	"Kubernetes Pods": podsCommand,
}
