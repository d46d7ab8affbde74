package kueue

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

type configuration struct {
	ClientConnection struct {
		QPS   *float64 `json:"qps"`
		Burst *int     `json:"burst"`
	} `json:"clientConnection"`
	FairSharing *struct {
		Enable     *bool    `json:"enable"`
		Strategies []string `json:"preemptionStrategies"`
	} `json:"fairSharing"`
	AdmissionFairSharing *struct {
		HalfLife units.Time         `json:"usageHalfLifeTime"`
		Interval units.Time         `json:"usageSamplingInterval"`
		Weights  map[string]float64 `json:"resourceWeights"`
	} `json:"admissionFairSharing"`
	WaitForPodsReady *waitForPodsReady `json:"waitForPodsReady"`
	Resources        struct {
		ExcludeResourcePrefixes []string `json:"excludeResourcePrefixes"`
	} `json:"resources"`
	FeatureGates map[string]bool `json:"featureGates"`
}

type waitForPodsReady struct {
	Enable            *bool       `json:"enable"`
	Timeout           *units.Time `json:"timeout"`
	BlockAdmission    *bool       `json:"blockAdmission"`
	RequeuingStrategy struct {
		Timestamp   string `json:"timestamp"`
		LimitCount  *int   `json:"backoffLimitCount"`
		BaseSeconds *int32 `json:"backoffBaseSeconds"`
		MaxSeconds  *int32 `json:"backoffMaxSeconds"`
	} `json:"requeuingStrategy"`
}

// harmlessFields lists the fields of a Configuration that do not affect admission.
var harmlessFields = []string{
	"apiVersion", "kind", "metadata", "namespace", "health", "metrics", "webhook", "leaderElection", "controller",
	"tls", "pprofBindAddress", "internalCertManagement", "integrations", "manageJobsWithoutQueueName",
	"managedJobsNamespaceSelector", "queueVisibility", "visibilityServer", "objectRetentionPolicies",
}

// modelledGates lists the feature gates that are modelled only at their default value.
var modelledGates = map[string]bool{
	"TopologyAwareScheduling": true, "TASProfileMixed": true, "TASMultiLayerTopology": true, "PartialAdmission": true,
	"TASRecomputeAssignmentWithinSchedulingCycle": true, "TASHandleOverlappingFlavors": true,
	"TASFailedNodeReplacementFailFast": true, "TASReplaceNodeOnPodTermination": true, "TASReplaceNodeOnNodeTaints": true,
	"TASBalancedPlacement": false, "TASRespectNodeAffinityPreferred": false,
	"TASReplaceNodeDueToNotReadyOverFixedTime": false, "ElasticJobsViaWorkloadSlicesWithTAS": false,
}

// configMap reads the Configuration inside Kueue's ConfigMap.
func (c *converter) configMap(o *object) error {
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	if err := decode(o.source.JSON, &configMap); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if !strings.Contains(configMap.Data[key], "config."+apiGroup) {
			continue
		}
		var document map[string]any
		if err := yaml.Unmarshal([]byte(configMap.Data[key]), &document); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		inner := &object{source: o.source}
		inner.source.Kind, inner.source.APIVersion = "Configuration", fmt.Sprint(document["apiVersion"])
		var err error
		if inner.source.JSON, err = json.Marshal(document); err != nil {
			return fmt.Errorf("%s: every key must be text: %w", key, err)
		}
		if err := c.configuration(inner); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func (c *converter) configuration(o *object) error {
	given, err := decodeAll[configuration](c, o, o.source.JSON, "", harmlessFields...)
	if err != nil {
		return err
	}
	settings := &quota.Config{Ignore: given.Resources.ExcludeResourcePrefixes}
	settings.OwnConfiguration, settings.QPS, settings.Burst = true, given.ClientConnection.QPS, given.ClientConnection.Burst
	if f := given.FairSharing; f != nil {
		settings.FairSharing = &quota.FairSharing{Strategies: f.Strategies}
		if settings.FairSharing.Enable, err = enabled(o, "fairSharing", f.Enable); err != nil {
			return err
		}
	}
	if a := given.AdmissionFairSharing; a != nil {
		settings.AdmissionFairSharing = &quota.AdmissionFairSharing{HalfLife: a.HalfLife, Interval: a.Interval, Weights: a.Weights}
		if a.Interval == 0 {
			settings.AdmissionFairSharing.Defaults()
		}
	}
	if w := given.WaitForPodsReady; w != nil {
		if settings.PodsReady, err = w.convert(o); err != nil {
			return err
		}
	}
	for _, gate := range slices.Sorted(maps.Keys(given.FeatureGates)) {
		switch on := given.FeatureGates[gate]; gate {
		case "SchedulingEquivalenceHashing":
			settings.Hashing = &on
		case "SchedulerLongRequeueInterval":
			if on {
				settings.Requeue = new(10 * units.Second)
			}
		case "TASFailedNodeReplacement":
			settings.ReplaceNodes = &on
		default:
			if usual, known := modelledGates[gate]; !known || on != usual {
				c.warn("%s: the feature gate %s is not modelled, and is left at its default", o, gate)
			}
		}
	}
	return c.set(o, settings)
}

// enabled reports whether a block is on. v1beta1 needs enable: true, and v1beta2 only the block.
func enabled(o *object, block string, enable *bool) (bool, error) {
	if !o.isV1beta1() && enable != nil {
		return false, fmt.Errorf("v1beta2 has no field %s.enable; remove it, since the block itself switches the feature on", block)
	}
	return !o.isV1beta1() || enable != nil && *enable, nil
}

func (w *waitForPodsReady) convert(o *object) (quota.PodsReady, error) {
	on, err := enabled(o, "waitForPodsReady", w.Enable)
	if !on {
		return quota.PodsReady{Timeout: new(units.Time)}, err
	}
	r := &w.RequeuingStrategy
	if r.Timestamp != "" && r.Timestamp != "Creation" && r.Timestamp != "Eviction" {
		return quota.PodsReady{}, errors.New("requeuingStrategy.timestamp must be Creation or Eviction")
	}
	settings := quota.PodsReady{
		Timeout: new(30 * units.Minute), KeepPlace: r.Timestamp == "Creation",
		Backoff: seconds(r.BaseSeconds), BackoffMax: seconds(r.MaxSeconds), BackoffLimit: r.LimitCount,
	}
	if o.isV1beta1() {
		settings.Timeout, settings.Block = new(5*units.Minute), true
	}
	if w.Timeout != nil {
		settings.Timeout = w.Timeout
	}
	if w.BlockAdmission != nil {
		settings.Block = *w.BlockAdmission
	}
	return settings, nil
}

func seconds(n *int32) *units.Time {
	if n == nil {
		return nil
	}
	return new(units.Time(*n) * units.Second)
}
