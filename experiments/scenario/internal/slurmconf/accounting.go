package slurmconf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
)

// DenyOnLimit needs no warning: the model always refuses a job that could never start.
const modelledQOSFlags = "OverPartQOS PartitionTimeLimit PartitionMaxNodes PartitionMinNodes DenyOnLimit Deleted"

// oldLimit matches the columns, such as GrpCPUs and MaxNodesPU, that show one entry of a list of TRES.
var oldLimit = lazyRegexp(`^(grp|max|min)(cpu|node|mem)(?:s|ory)?(pu|pa)?$`)

// foldOldLimits moves those columns into their lists of TRES.
func foldOldLimits(r record) {
	for _, key := range sortedKeys(r) {
		if parts := oldLimit().FindStringSubmatch(key); parts != nil {
			list := parts[1] + "tres" + parts[3]
			r[list] = r[key].as(cmp.Or(r[list].key, r[key].key), parts[2]+"="+r[key].value+","+r[list].value)
			delete(r, key)
		}
	}
}

func (c *converter) convertQOS() {
	seen := map[string]bool{}
	for _, r := range c.qosRows {
		foldOldLimits(r)
		q := batch.QOS{
			Name: r["name"].value, Priority: c.count(r["priority"], 0), Grace: c.duration(r["gracetime"], 0), Preempts: words(r["preempt"]),
			OverQueue: r.lists("flags", "overpartqos"), OverMaxTime: r.lists("flags", "partitiontimelimit"),
			OverMaxNodes: r.lists("flags", "partitionmaxnodes"), OverMinNodes: r.lists("flags", "partitionminnodes"),
		}
		// With this flag the limits are percentages, and read as amounts they would be far off.
		if !r.lists("flags", "relative") {
			q.Limits = batch.Limits{
				Limit:      c.limit(r["grptres"], r["grpjobs"], r["grpsubmit"]),
				PerAccount: c.limit(r["maxtrespa"], r["maxjobspa"], r["maxsubmitpa"]),
				PerUser:    c.limit(r["maxtrespu"], r["maxjobspu"], r["maxsubmitpu"]),
				PerJob:     c.tresLimit(r["maxtres"]), PerNode: c.tresLimit(r["maxtrespernode"]), MinPerJob: c.tresLimit(r["mintres"]),
			}
		}
		q.MaxTime = c.wallLimit(r["maxwall"])
		if factor := c.number(r["usagefactor"], 1); factor != 1 {
			q.UsageFactor = &factor
		}
		c.skipWords(r["flags"], modelledQOSFlags)
		c.skipRest(r, qosKeys)
		if q.Name != "" && !seen[q.Name] {
			seen[q.Name] = true
			c.Scheduler.QOS = append(c.Scheduler.QOS, q)
		}
	}
}

// ownCluster leaves out the rows of other clusters, if slurm.conf names one that is listed.
func (c *converter) ownCluster(rows []record) []record {
	cluster := c.controller.lower("clustername")
	isOwn := func(r record) bool {
		stem, isCut := strings.CutSuffix(r.lower("cluster"), "+")
		return stem == cluster || isCut && strings.HasPrefix(cluster, stem)
	}
	if !slices.ContainsFunc(rows, isOwn) {
		return rows
	}
	return slices.DeleteFunc(rows, func(r record) bool { return !isOwn(r) })
}

// maxDepth stops the walk up a cycle of accounts. No valid tree is this deep.
const maxDepth = 100

// accountTree builds the accounts in the order in which they are first named.
type accountTree struct {
	accounts []batch.Account
	index    map[string]int
	// users gives each user's index in Account.Users, by account and name.
	users map[[2]string]int
	// rows holds the row of each account.
	rows map[string]record
	// path leads to the last account, for listings that indent each under its parent.
	path []string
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

// user returns a user of an account, which stays valid until the next call.
func (t *accountTree) user(account, name string) *batch.User {
	a, key := t.get(account), [2]string{account, name}
	if _, known := t.users[key]; !known {
		t.users[key], a.Users = len(a.Users), append(a.Users, batch.User{Name: name})
	}
	return &a.Users[t.users[key]]
}

// place returns the account of a row, under the parent that the row names or is indented below.
func (t *accountTree) place(r record) *batch.Account {
	name, parent := strings.TrimSpace(r["account"].value), r["parentname"].value
	t.path = t.path[:min(len(t.path), len(r["account"].value)-len(name))]
	if parent == "" && len(t.path) > 0 {
		parent = t.path[len(t.path)-1]
	}
	t.path = append(t.path, name)
	if parent != "" {
		t.get(parent)
	}
	a := t.get(name)
	a.Parent = cmp.Or(a.Parent, parent)
	return a
}

// inherit gives a user the Max limits of the accounts above. Listings include them, but dumps do not.
func (t *accountTree) inherit(r record, account string) {
	for range maxDepth {
		above := t.rows[account]
		for _, key := range []string{"maxtres", "maxtrespernode", "maxjobs", "maxsubmit", "maxwall", "defqos"} {
			r[key] = cmp.Or(r[key], above[key])
		}
		account = t.get(account).Parent
		if account == "" {
			return
		}
	}
}

func (c *converter) convertAccounts() {
	t := &accountTree{index: map[string]int{}, users: map[[2]string]int{}, rows: map[string]record{}}
	for _, r := range c.ownCluster(c.assocRows) {
		foldOldLimits(r)
		c.skipRest(r, assocKeys)
		c.assocByID[r["id"].value] = r
		switch {
		case r["account"].value == "":
		case r["user"].value != "":
			c.addUser(t, r)
		default:
			a := t.place(r)
			t.rows[a.Name] = r
			a.Shares, a.Limit = c.shares(r["share"]), c.limit(r["grptres"], r["grpjobs"], r["grpsubmit"])
			a.PerUser, a.PerJob, a.PerNode = c.limit(setting{}, r["maxjobs"], r["maxsubmit"]), c.tresLimit(r["maxtres"]), c.tresLimit(r["maxtrespernode"])
			a.MaxTime, a.DefaultQOS = c.wallLimit(r["maxwall"]), r["defqos"].value
		}
	}
	// An account's Max limits are only defaults for its users, who have inherited them by now.
	for i := 0; len(t.users) > 0 && i < len(t.accounts); i++ {
		a := &t.accounts[i]
		a.PerUser, a.PerJob, a.PerNode, a.MaxTime = nil, nil, nil, 0
	}
	for _, r := range c.ownCluster(c.shareRows) {
		c.addUsage(t, r)
	}
	c.Scheduler.Accounts = t.accounts
}

// addUser adds a user's association, which may be for one partition only.
func (c *converter) addUser(t *accountTree, r record) {
	account, name := strings.TrimSpace(r["account"].value), r["user"].value
	t.inherit(r, account)
	own := batch.User{
		Name: name, Limit: c.limit(r["grptres"], r["grpjobs"], r["grpsubmit"]), PerUser: c.limit(setting{}, r["maxjobs"], r["maxsubmit"]),
		PerJob: c.tresLimit(r["maxtres"]), PerNode: c.tresLimit(r["maxtrespernode"]), MaxTime: c.wallLimit(r["maxwall"]), DefaultQOS: r["defqos"].value,
	}
	u, partition := t.user(account, name), r["partition"].value
	shares := cmp.Or(u.Shares, c.shares(r["share"]))
	if partition == "" {
		*u = own
		u.Shares = shares
		return
	}
	u.Shares = shares
	a := t.get(account)
	at := slices.IndexFunc(a.Queues, func(q batch.AccountQueue) bool { return q.Name == partition })
	if at < 0 {
		at, a.Queues = len(a.Queues), append(a.Queues, batch.AccountQueue{Name: partition})
	}
	if q := &a.Queues[at]; !slices.ContainsFunc(q.Users, func(other batch.User) bool { return other.Name == name }) {
		q.Users = append(q.Users, own)
	}
}

func (c *converter) shares(s setting) *float64 {
	// sacctmgr dump writes "parent" as its number.
	if strings.EqualFold(s.value, "parent") || s.value == "2147483647" {
		c.skip(s.as(s.key+"=parent", ""))
		s.value = ""
	}
	return new(c.number(s, 1))
}

// withSubAccounts adds to some accounts all those below them.
func (c *converter) withSubAccounts(names []string) []string {
	listed := map[string]bool{}
	for _, name := range names {
		listed[name] = true
	}
	for before := 0; before < len(names); {
		before = len(names)
		for _, a := range c.Scheduler.Accounts {
			if listed[a.Parent] && !listed[a.Name] {
				listed[a.Name], names = true, append(names, a.Name)
			}
		}
	}
	return names
}
