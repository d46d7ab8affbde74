package kueue

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A quantity is a Kubernetes quantity, as a JSON number or string.
type quantity units.Quantity

func (q *quantity) UnmarshalJSON(data []byte) error {
	return (*units.Quantity)(q).UnmarshalText([]byte(strings.Trim(string(data), `"`)))
}

type fairSharing struct {
	Weight *quantity `json:"weight"`
}

type resourceGroup struct {
	CoveredResources []string `json:"coveredResources"`
	Flavors          []struct {
		Name      string          `json:"name"`
		Resources []resourceQuota `json:"resources"`
	} `json:"flavors"`
}

type resourceQuota struct {
	Name           string    `json:"name"`
	NominalQuota   *quantity `json:"nominalQuota"`
	BorrowingLimit *quantity `json:"borrowingLimit"`
	LendingLimit   *quantity `json:"lendingLimit"`
}

type labelSelector struct {
	MatchLabels      map[string]string `json:"matchLabels"`
	MatchExpressions []struct {
		Key      string   `json:"key"`
		Operator string   `json:"operator"`
		Values   []string `json:"values"`
	} `json:"matchExpressions"`
}

type clusterQueueSpec struct {
	queueChecks
	Cohort            string          `json:"cohort"`
	CohortName        string          `json:"cohortName"`
	QueueingStrategy  string          `json:"queueingStrategy"`
	NamespaceSelector *labelSelector  `json:"namespaceSelector"`
	StopPolicy        string          `json:"stopPolicy"`
	ResourceGroups    []resourceGroup `json:"resourceGroups"`
	FairSharing       fairSharing     `json:"fairSharing"`
	AdmissionScope    struct {
		AdmissionMode string `json:"admissionMode"`
	} `json:"admissionScope"`
	Preemption struct {
		WithinClusterQueue  string `json:"withinClusterQueue"`
		ReclaimWithinCohort string `json:"reclaimWithinCohort"`
		BorrowWithinCohort  struct {
			Policy               string `json:"policy"`
			MaxPriorityThreshold *int32 `json:"maxPriorityThreshold"`
		} `json:"borrowWithinCohort"`
	} `json:"preemption"`
	FlavorFungibility struct {
		WhenCanBorrow  string `json:"whenCanBorrow"`
		WhenCanPreempt string `json:"whenCanPreempt"`
		Preference     string `json:"preference"`
	} `json:"flavorFungibility"`
}

const usageBased = "UsageBasedAdmissionFairSharing"

func (c *converter) clusterQueue(o *object) error {
	spec, err := decodeAll[clusterQueueSpec](c, o, o.Spec, "spec.")
	mode := spec.AdmissionScope.AdmissionMode
	switch {
	case err != nil:
		return err
	case o.isV1beta1() && spec.CohortName != "":
		return errors.New("v1beta1 has no field spec.cohortName; write spec.cohort")
	case !o.isV1beta1() && spec.Cohort != "":
		return errors.New("v1beta2 has no field spec.cohort; write spec.cohortName")
	case mode != "" && mode != usageBased && mode != "NoAdmissionFairSharing":
		return fmt.Errorf("admissionMode %q is neither %s nor NoAdmissionFairSharing", mode, usageBased)
	}
	p, f := &spec.Preemption, &spec.FlavorFungibility
	// Kueue's defaults are written out, so that an export converts as its source does.
	q := &quota.Queue{
		Cohort: spec.Cohort + spec.CohortName, Strategy: cmp.Or(spec.QueueingStrategy, "BestEffortFIFO"),
		Stop: cmp.Or(spec.StopPolicy, "None"), Namespaces: spec.NamespaceSelector.convert(), UsageBased: mode == usageBased,
		Preemption: quota.Preemption{
			Within: cmp.Or(p.WithinClusterQueue, "Never"), Reclaim: cmp.Or(p.ReclaimWithinCohort, "Never"),
			Borrow: cmp.Or(p.BorrowWithinCohort.Policy, "Never"), Threshold: p.BorrowWithinCohort.MaxPriorityThreshold,
		},
		Fungibility: quota.Fungibility{
			Borrow: cmp.Or(f.WhenCanBorrow, "MayStopSearch"), Preempt: cmp.Or(f.WhenCanPreempt, "TryNextFlavor"), Prefer: f.Preference,
		},
	}
	if q.Quotas, err = quotas(spec.ResourceGroups, spec.FairSharing); err != nil {
		return err
	}
	if q.Checks, err = spec.convert(o); err != nil {
		return err
	}
	for _, flavor := range q.Nominal.Flavors {
		c.used = append(c.used, flavorUse{flavor.Name, o})
	}
	return c.put(o, "queues", o.Metadata.Name, q)
}

func (c *converter) cohort(o *object) error {
	spec, err := decodeAll[struct {
		ParentName     string          `json:"parentName"`
		ResourceGroups []resourceGroup `json:"resourceGroups"`
		FairSharing    fairSharing     `json:"fairSharing"`
	}](c, o, o.Spec, "spec.")
	if err != nil {
		return err
	}
	cohort := &quota.Cohort{Parent: spec.ParentName}
	if cohort.Quotas, err = quotas(spec.ResourceGroups, spec.FairSharing); err != nil {
		return err
	}
	return c.put(o, "cohorts", o.Metadata.Name, cohort)
}

func (s *labelSelector) convert() quota.Selector {
	if s == nil {
		return quota.Selector{Match: "none"}
	}
	var selector quota.Selector
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		selector.Rules = append(selector.Rules, quota.LabelRule{Key: key, Operator: "In", Values: []string{s.MatchLabels[key]}})
	}
	for _, e := range s.MatchExpressions {
		selector.Rules = append(selector.Rules, quota.LabelRule(e))
	}
	return selector
}

// quotas flattens resource groups. That loses nothing, since flavors share a valid
// group exactly if they have the same resources.
func quotas(groups []resourceGroup, sharing fairSharing) (q quota.Quotas, err error) {
	q.Weight = (*float64)(sharing.Weight)
	resources, flavors := map[string]bool{}, map[string]bool{}
	for i, g := range groups {
		if len(g.CoveredResources) == 0 || len(g.Flavors) == 0 {
			return q, fmt.Errorf("spec.resourceGroups[%d] needs at least one of coveredResources and one of flavors", i)
		}
		for _, name := range g.CoveredResources {
			if resources[units.Resource(name)] {
				return q, fmt.Errorf("resource %s is covered twice, which Kueue refuses; keep it in one resource group", name)
			}
			resources[units.Resource(name)] = true
		}
		for _, f := range g.Flavors {
			if flavors[f.Name] || f.Name == "" {
				return q, fmt.Errorf("flavor %q is listed twice or has no name, which Kueue refuses; keep it once, in one resource group", f.Name)
			}
			flavors[f.Name] = true
			if !slices.EqualFunc(f.Resources, g.CoveredResources, func(r resourceQuota, name string) bool { return r.Name == name && r.NominalQuota != nil }) {
				return q, fmt.Errorf("the resources of flavor %s must match coveredResources, or Kueue refuses it; list %s in that order, each with a nominalQuota",
					f.Name, strings.Join(g.CoveredResources, ", "))
			}
			addFlavor(&q.Nominal, f.Name, f.Resources, func(r resourceQuota) *quantity { return r.NominalQuota })
			addFlavor(&q.BorrowingLimit, f.Name, f.Resources, func(r resourceQuota) *quantity { return r.BorrowingLimit })
			addFlavor(&q.LendingLimit, f.Name, f.Resources, func(r resourceQuota) *quantity { return r.LendingLimit })
		}
	}
	return q, nil
}

func addFlavor(to *quota.Amounts, name string, resources []resourceQuota, field func(resourceQuota) *quantity) {
	amounts := map[string]units.Quantity{}
	for _, r := range resources {
		if q := field(r); q != nil {
			amounts[units.Resource(r.Name)] = units.Quantity(*q)
		}
	}
	if len(amounts) > 0 {
		to.Flavors = append(to.Flavors, quota.FlavorAmounts{Name: name, Resources: amounts})
	}
}
