package slurmconf

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
)

const (
	unmodelledQOS = `PreemptExemptTime UsageThres GrpTRESMins GrpTRESRunMins GrpSubmit GrpWall MaxTRESPerNode MaxTRESMins
		MaxSubmitPU MaxSubmitPA MinTRES MaxTRESRunMinsPU MaxTRESRunMinsPA MaxJobsAccruePU MaxJobsAccruePA GrpJobsAccrue`
	unmodelledAssoc = `Partition Priority GrpSubmit GrpWall GrpTRESMins GrpTRESRunMins MaxTRESPerNode MaxSubmit MaxWall MaxTRESMins DefQOS`
)

// first returns the first of some settings that a record has.
func (r record) first(keys ...string) setting {
	for _, key := range keys {
		if s, ok := r[key]; ok {
			return s
		}
	}
	return setting{}
}

func (c *converter) convertQOS() {
	seen := map[string]bool{}
	for _, r := range c.qosRows {
		q := batch.QOS{
			Name: r["name"].value, Priority: c.count(r["priority"], 0), Grace: c.duration(r["gracetime"], 0),
			OverQueue: r.lists("flags", "overpartqos"),
			Preempts:  strings.FieldsFunc(r["preempt"].value, func(sign rune) bool { return sign == ',' }),
			Limits: batch.Limits{
				Limit:      c.limit(r["grptres"], r["grpjobs"]),
				PerAccount: c.limit(r.first("maxtrespa", "maxtresperaccount"), r.first("maxjobspa", "maxjobsperaccount")),
				PerUser:    c.limit(r.first("maxtrespu", "maxtresperuser"), r.first("maxjobspu", "maxjobsperuser")),
				PerJob:     c.limit(r.first("maxtres", "maxtresperjob"), setting{}),
			},
		}
		if c.enforcesLimits() {
			q.MaxTime = c.duration(r["maxwall"], 0)
		}
		if factor := c.number(r["usagefactor"], 1); factor != 1 {
			q.UsageFactor = &factor
		}
		if r.lists("flags", "noreserve", "nodecay", "enforceusagethreshold", "partitiontimelimit", "partitionmaxnodes", "relative") {
			c.skip(r["flags"])
		}
		if c.skipSet(r, unmodelledQOS); q.Name != "" && !seen[q.Name] {
			seen[q.Name], c.Scheduler.QOS = true, append(c.Scheduler.QOS, q)
		}
	}
}

// accountTree builds the accounts in the order in which they are first named.
type accountTree struct {
	accounts []batch.Account
	index    map[string]int
	users    map[[2]string]bool
}

// get returns an account, which stays valid until the next call.
func (t *accountTree) get(name string) *batch.Account {
	at, known := t.index[name]
	if !known {
		at, t.accounts = len(t.accounts), append(t.accounts, batch.Account{Name: name})
		t.index[name] = at
	}
	return &t.accounts[at]
}

func (c *converter) convertAccounts() {
	rows := c.ownAssociations()
	t := accountTree{index: map[string]int{}, users: map[[2]string]bool{}}
	// With the option "tree", sacctmgr indents each account under its parent.
	var path []string
	for _, r := range rows {
		name, user := strings.TrimSpace(r["account"].value), strings.TrimSpace(r["user"].value)
		if name == "" {
			continue
		}
		if c.skipSet(r, unmodelledAssoc); user != "" {
			if key := [2]string{name, user}; !t.users[key] {
				t.users[key] = true
				c.addUser(t.get(name), user, r)
			}
			continue
		}
		parent := strings.TrimSpace(r.first("parentname", "parname").value)
		if path = path[:min(len(path), len(r["account"].value)-len(name))]; parent == "" && len(path) > 0 {
			parent = path[len(path)-1]
		}
		if path = append(path, name); parent != "" {
			t.get(parent)
		}
		a := t.get(name)
		a.Parent, a.Shares, a.Limit = parent, c.shares(r), c.limit(r["grptres"], r["grpjobs"])
		a.PerUser, a.PerJob = c.limit(setting{}, r["maxjobs"]), c.limit(r.first("maxtres", "maxtresperjob"), setting{})
	}
	// The Max limits of an account are only defaults, which the rows of users repeat or replace.
	for i := 0; len(t.users) > 0 && i < len(t.accounts); i++ {
		t.accounts[i].PerUser, t.accounts[i].PerJob = nil, nil
	}
	c.Scheduler.Accounts = t.accounts
}

// ownAssociations leaves out those of other clusters, if slurm.conf names one that is listed.
func (c *converter) ownAssociations() []record {
	cluster := c.controller.lower("clustername")
	if !slices.ContainsFunc(c.assocRows, func(r record) bool { return r.lower("cluster") == cluster }) {
		return c.assocRows
	}
	return slices.DeleteFunc(c.assocRows, func(r record) bool { return r.lower("cluster") != cluster })
}

func (c *converter) addUser(a *batch.Account, name string, r record) {
	jobs := r["grpjobs"]
	if most := r["maxjobs"]; c.count(most, 1<<30) < c.count(jobs, 1<<30) {
		jobs = most
	}
	a.Users = append(a.Users, batch.User{
		Name: name, Shares: c.shares(r), Limit: c.limit(r["grptres"], jobs), PerJob: c.limit(r.first("maxtres", "maxtresperjob"), setting{}),
	})
}

func (c *converter) shares(r record) *float64 {
	s := r.first("share", "fairshare")
	if strings.EqualFold(s.value, "parent") {
		s.key += "=parent"
		c.skip(s)
		s.value = ""
	}
	return new(c.number(s, 1))
}
