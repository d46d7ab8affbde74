package metrics

import "testing"

func TestAResultSavedWithoutQueuedPassesNoTeam(t *testing.T) {
	saved := &Summary{ByQueue: map[string]*Group{"a": {Wait: Waits{P95: 9000}}}}
	if teams := JudgeTeams(saved, nil); len(teams.List) > 0 {
		t.Errorf("teams are judged by a figure that is not there: %+v", teams)
	}
}
