package tres

import "testing"

func TestParseTRES(t *testing.T) {
	for list, want := range map[string]tres{
		"cpu=4,gres/gpu:a100=2,gres/gpu=2,gres/gpumem=80G,mem=1.50G,node=1": {nodes: 1, cpus: 4, memory: 3 << 29, gpus: 2, types: "a100"},
		"gres/gpu:a100=1,gres/gpu:v100=2,gres/shard=4":                      {gpus: 3, shards: 4, types: "a100|v100"},
		"gpu:tesla:2(IDX:0,3)": {gpus: 2, types: "tesla"},
		"gres/gpu":             {gpus: 1},
		"N/A":                  {},
	} {
		if got, err := parseTRES(list); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", list, got, err)
		}
	}
}
