package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func kueueManifest(version, kind, name, body string) string {
	return fmt.Sprintf("apiVersion: kueue.x-k8s.io/%s\nkind: %s\nmetadata: {name: %s}\n%s\n---\n", version, kind, name, body)
}

// kueueQueue is a ClusterQueue q on line 1, with 4 GPUs of each flavor and more fields of its spec.
func kueueQueue(more string, flavors ...string) string {
	var listed []string
	defined := ""
	for _, f := range flavors {
		listed = append(listed, "{name: "+f+", resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}")
		defined += kueueManifest("v1beta2", "ResourceFlavor", f, "")
	}
	spec := "spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [" + strings.Join(listed, ", ") + "]}], " + more + "}"
	return kueueManifest("v1beta2", "ClusterQueue", "q", spec) + defined
}

func kueueConfiguration(version, body string) string {
	return "apiVersion: config.kueue.x-k8s.io/" + version + "\nkind: Configuration\n" + body + "\n"
}

const oneKueueJob = jobColumns + "a,0,5,1"

func TestKueueManifestsBecomeSettings(t *testing.T) {
	one := kueueQueue("", "f")
	inConfigMap := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kueue-manager-config}\ndata:\n  controller_manager_config.yaml: |\n    " +
		strings.ReplaceAll(kueueConfiguration("v1beta2", "clientConnection: {qps: 75}\nhealth: {}"), "\n", "\n    ")
	for _, c := range []struct{ manifests, set, path, want string }{
		{one, "quota.queues.q.nominal.gpu=16", "queues.q.nominal.f.gpu", "16"},
		{one, "quota.queues.q.nominal[nvidia.com/gpu]=16", "queues.q.nominal.f.gpu", "16"},
		{one, "quota.queues.new.nominal.gpu=2", "queues.new.nominal.f.gpu", "2"},
		{kueueQueue("", "a", "b"), "quota.queues.q.nominal.b.gpu=16", "queues.q.nominal.b.gpu", "16"},
		{kueueQueue("", "gpu", "cpu"), "quota.queues.q.nominal.gpu.gpu=16", "queues.q.nominal.gpu.gpu", "16"},
		{strings.ReplaceAll(one, "nvidia.com/gpu", "aws-ip"), "quota.queues.q.nominal.aws-ip=9", "queues.q.nominal.f.aws-ip", "9"},
		{kueueQueue("cohortName: c", "f"), "quota.queues.q.borrowing_limit.gpu=1", "queues.q.borrowing_limit.f.gpu", "1"},
		{kueueQueue("fairSharing: {weight: 500m}", "f"), "", "queues.q.weight", "0.5"},
		{one + kueueManifest("v1beta1", "WorkloadPriorityClass", "low", "value: -5"), "", "priority_classes.low", "-5"},
		{one + "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: p}\nvalue: 7\nglobalDefault: true", "", "default_priority", "7"},
		{one + "apiVersion: v1\nkind: Namespace\nmetadata: {name: ns, labels: {team: a}}", "", "namespaces.ns.team", "a"},
		{one + kueueConfiguration("v1beta1", "fairSharing: {}"), "", "fair_sharing.enable", "false"},
		{one + kueueConfiguration("v1beta1", "waitForPodsReady: {enable: true}"), "", "pods_ready", "{timeout: 5m, block: true}"},
		{one + kueueConfiguration("v1beta2", "waitForPodsReady: {timeout: 1m30s, requeuingStrategy: {backoffBaseSeconds: 5}}"), "", "pods_ready.backoff", "5s"},
		{one + kueueConfiguration("v1beta2", "admissionFairSharing: {usageHalfLifeTime: 1h}"), "", "admission_fair_sharing", "{half_life: 1h, interval: 5m}"},
		{one + kueueConfiguration("v1beta2", "featureGates: {SchedulerLongRequeueInterval: true}"), "", "requeue", "10s"},
		{one + inConfigMap, "", "qps", "75"},
	} {
		s, err := quotaCase{c.manifests, c.set, oneKueueJob}.resolve(t)
		if err != nil {
			t.Errorf("%s: %v", c.path, err)
			continue
		}
		if got := s.Value("quota." + c.path); got != c.want || c.set == "" && len(s.Warnings) > 0 {
			t.Errorf("%s is %s, want %s; warnings: %q", c.path, got, c.want, s.Warnings)
		}
		checkQuotaRoundTrip(t, s)
	}
}

func checkQuotaRoundTrip(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	saved, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	again, err := quotaCase{string(saved), "", oneKueueJob}.resolve(t)
	if err != nil || again.Value("quota") != s.Value("quota") {
		t.Errorf("the saved scenario reads back differently (%v):\n%s", err, saved)
	}
}

func TestKueueSettingsThatAreRefused(t *testing.T) {
	one := kueueQueue("", "f")
	for _, c := range []struct{ config, set, want string }{
		{kueueQueue("", "a", "b"), "quota.queues.q.nominal.gpu=16", "does not say which flavor it means (a, b)"},
		{kueueQueue("", "gpu"), "quota.queues.q.nominal.gpu=16", "is also the name of a flavor"},
		{kueueQueue("", "f", "f"), "", `cluster.yaml:1: ClusterQueue q: flavor "f" is listed twice`},
		{kueueQueue("cohort: c", "f"), "", "write spec.cohortName"},
		{kueueQueue("queueingStrategy: Strict_FIFO", "f"), "", "cluster.yaml:1: quota.queues.q.strategy"},
		{kueueQueue(`preemption: {borrowWithinCohort: {maxPriorityThreshold: "1"}}`, "f"), "", "take no quotes"},
		{kueueQueue("queueingStrategy: [a]", "f"), "", "queueingStrategy cannot be this array"},
		{kueueQueue("preemption: {borrowWithinCohort: {policy: LowerPriority}}", "f"), "", "while reclaimWithinCohort is Never"},
		{kueueQueue("flavorFungibility: {preference: PreemptionOverBorrowing}", "f"), "", "both TryNextFlavor"},
		{strings.Replace(one, "[nvidia.com/gpu]", "[cpu, nvidia.com/gpu]", 1), "", "must match coveredResources"},
		{strings.Replace(one, "Quota: 4", "Quota: 4, lendingLimit: 1", 1), "", "outside a cohort"},
		{strings.Replace(kueueQueue("cohortName: c", "f"), "Quota: 4", "Quota: 4, lendingLimit: 5", 1), "", "lendingLimit (5) above the nominalQuota (4)"},
		{strings.Replace(one, "Quota: 4", "Quota: -4", 1), "", "is negative"},
		{strings.Replace(one, "v1beta2", "v1alpha1", 1), "", "v1alpha1 is not read"},
		{one + kueueConfiguration("v1beta2", "fairSharing: {preemptionStrategies: [LessThanInitialShare, LessThanOrEqualToFinalShare]}"), "", "both in this order"},
		{kueueManifest("v1beta2", "ResourceFlavor", "f", ""), "", "needs at least one ClusterQueue"},
		{eightGPUs, "quota.version=0.14", "from 0.15 to 0.19"},
		{eightGPUs, "quota.queues.q.nominal.gpus=4", "write gpu: 4"},
		{twoInCohort, "quota.queues.x.borrowing_limit.cpu=4", "nominal does not list"},
		{eightGPUs, "quota.queues.q.nominal.gpu=1E", "more than can be counted"},
	} {
		if _, err := (quotaCase{c.config, c.set, oneKueueJob}).resolve(t); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestKueueWarnsByName(t *testing.T) {
	one := kueueQueue("", "f")
	for want, manifests := range map[string]string{
		"spec.concurrentAdmissionPolicy is not modelled": kueueQueue("concurrentAdmissionPolicy: {}", "f"),
		"its AdmissionCheck c is not defined":            kueueQueue("admissionChecksStrategy: {admissionChecks: [{name: c}]}", "f"),
		"the Topology t of its flavor f is not defined":  one + kueueManifest("v1beta2", "ResourceFlavor", "f", "spec: {topologyName: t}"),
		"MultiKueueCluster m is not modelled":            one + kueueManifest("v1beta2", "MultiKueueCluster", "m", ""),
		"resources.transformations is not modelled":      one + kueueConfiguration("v1beta2", "resources: {transformations: []}"),
		"feature gate ElasticJobs is not modelled":       one + kueueConfiguration("v1beta2", "featureGates: {ElasticJobs: true}"),
		"replaces the one at":                            one + kueueQueue("cohortName: c", "f"),
		"has no namespaceSelector":                       strings.Replace(one, "namespaceSelector: {}, ", "", 1),
		"since its ResourceFlavor f is not defined":      strings.Replace(one, "metadata: {name: f}", "metadata: {name: g}", 1),
		"has no effect without admissionFairSharing in ": kueueQueue("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}", "f"),
	} {
		c := quotaCase{manifests, "", oneKueueJob}
		s, err := c.resolve(t)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(slices.Concat(s.Warnings, c.run(t).Warnings), "\n"); !strings.Contains(got, want) {
			t.Errorf("got %q, want a warning with %q", got, want)
		}
	}
}

// The configurations are other people's, and are read only if they are at hand.
func TestPublishedKueueConfigurationsLoad(t *testing.T) {
	const folder = "../../../shared/traces/kueue"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("no published configurations:", err)
	}
	for file, want := range map[string][2]string{
		"diamond":              {"default-queue.nominal.default-flavor.gpu", "16"},
		"canfar-production":    {"skaha-cluster-queue.lending_limit.default.cpu", "420"},
		"konflux-production":   {"cluster-pipeline-queue.nominal.default-flavor.cpu", "1000"},
		"vllm-tpu-ci":          {"v6e-1-1x1.nominal.v6e[google.com/tpu]", "10"},
		"fournos":              {},
		"gke-batch-refarch":    {},
		"opendatahub-workshop": {"team2.nominal.nvidia-h100-80gb.gpu", "6"},
		"mlbatch-team":         {"team1-cluster-queue.nominal.default-flavor.cpu", "8"},
	} {
		s, err := scenario.Load(filepath.Join(folder, file+".yaml"))
		if err != nil {
			t.Errorf("%s: %v", file, err)
			continue
		}
		if got := s.Value("quota.queues." + want[0]); s.Value("quota.queues") == "" || want[0] != "" && got != want[1] {
			t.Errorf("%s: %s is %q, want %s", file, want[0], got, want[1])
		}
		checkQuotaRoundTrip(t, s)
	}
}
