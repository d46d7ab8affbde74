package kueue

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/quota"
)

const (
	provisioningController = apiGroup + "provisioning-request"
	multiKueueController   = apiGroup + "multikueue"
)

func (c *converter) provisioningConfig(o *object) error {
	spec, err := decodeAll[struct {
		ManagedResources []string `json:"managedResources"`
		RetryStrategy    struct {
			LimitCount  *int   `json:"backoffLimitCount"`
			BaseSeconds *int32 `json:"backoffBaseSeconds"`
			MaxSeconds  *int32 `json:"backoffMaxSeconds"`
		} `json:"retryStrategy"`
	}](c, o, o.Spec, "spec.", "provisioningClassName", "parameters", "podSetMergePolicy", "podSetUpdates")
	p, r := &quota.Provisioning{}, &spec.RetryStrategy
	p.Defaults()
	p.Resources, p.BackoffLimit = spec.ManagedResources, *cmp.Or(r.LimitCount, &p.BackoffLimit)
	p.Backoff, p.BackoffMax = *cmp.Or(seconds(r.BaseSeconds), &p.Backoff), *cmp.Or(seconds(r.MaxSeconds), &p.BackoffMax)
	c.provisioning[o.Metadata.Name] = p
	return err
}

type condition struct{ Type, Status string }

func (c *converter) admissionCheck(o *object) error {
	spec, err := decodeAll[struct {
		ControllerName string `json:"controllerName"`
		Parameters     struct {
			Name string `json:"name"`
		} `json:"parameters"`
	}](c, o, o.Spec, "spec.", "parameters.apiGroup", "parameters.kind", "retryDelayMinutes")
	var exported struct {
		Status struct{ Conditions []condition }
	}
	if err := cmp.Or(err, decode(o.source.JSON, &exported)); err != nil {
		return err
	}
	check := &quota.AdmissionCheck{Inactive: slices.Contains(exported.Status.Conditions, condition{"Active", "False"})}
	switch spec.ControllerName {
	case "":
		return errors.New("it has no controller; set spec.controllerName")
	case multiKueueController:
		c.warn("%s: MultiKueue is not modelled; its jobs run in this cluster once the check has answered", o)
	case provisioningController:
		check.Provisioning = c.provisioning[spec.Parameters.Name]
		if check.Provisioning == nil {
			c.warn("%s: its ProvisioningRequestConfig %q was not given, so it has Kueue's defaults; add that manifest", o, spec.Parameters.Name)
			check.Provisioning = &quota.Provisioning{}
			check.Provisioning.Defaults()
		}
	}
	return c.put(o, "checks", o.Metadata.Name, check)
}

// queueChecks are the fields of a ClusterQueue that name admission checks.
type queueChecks struct {
	AdmissionChecks         []string `json:"admissionChecks"`
	AdmissionChecksStrategy struct {
		AdmissionChecks []struct {
			Name      string   `json:"name"`
			OnFlavors []string `json:"onFlavors"`
		} `json:"admissionChecks"`
	} `json:"admissionChecksStrategy"`
}

func (q *queueChecks) convert(o *object) (checks []quota.QueueCheck, err error) {
	if !o.isV1beta1() && len(q.AdmissionChecks) > 0 {
		return nil, errors.New("v1beta2 has no field spec.admissionChecks; list them under spec.admissionChecksStrategy")
	}
	for _, name := range q.AdmissionChecks {
		checks = append(checks, quota.QueueCheck{Name: name})
	}
	for _, rule := range q.AdmissionChecksStrategy.AdmissionChecks {
		checks = append(checks, quota.QueueCheck{Name: rule.Name, Flavors: rule.OnFlavors})
	}
	for i := range checks {
		name := checks[i].Name
		if name == "" || slices.ContainsFunc(checks[:i], func(other quota.QueueCheck) bool { return other.Name == name }) {
			return nil, errors.New("an admission check has no name or is listed twice; name each once")
		}
		if len(checks[i].Flavors) == 0 {
			checks[i].Flavors = []string{"*"}
		}
	}
	return checks, nil
}
