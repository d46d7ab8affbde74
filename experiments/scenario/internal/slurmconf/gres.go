package slurmconf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

var (
	socketNote = lazyRegexp(`\([^)]*\)`)
	gresCount  = lazyRegexp(`^\d+K?$`)
)

// readNodeGres reads "gpu:a100:4(S:0-1),shard:32".
func (c *converter) readNodeGres(w *hardware, gres setting) {
	types := map[string]int{}
	for _, item := range words(gres.as("", socketNote().ReplaceAllString(gres.value, ""))) {
		parts, amount := strings.Split(item, ":"), "1"
		if last := parts[len(parts)-1]; len(parts) > 2 || gresCount().MatchString(last) {
			amount, parts = last, parts[:len(parts)-1]
		}
		switch {
		case len(parts) == 0:
		case slices.Contains(parts, "no_consume"):
			c.skip(gres.as(gres.key+"=no_consume", ""))
		case strings.EqualFold(parts[0], "gpu"):
			count := c.count(gres.as(gres.key, amount), 0)
			w.gpus += count
			types[strings.Join(parts[1:], ":")] += count
		case strings.EqualFold(parts[0], "shard"):
			w.shards += c.count(gres.as(gres.key, amount), 0)
		default:
			c.skip(gres.as(gres.key+"="+parts[0], ""))
		}
	}
	w.setTypes(types)
}

// setTypes takes the number of GPUs of each type.
func (w *hardware) setTypes(counts map[string]int) {
	var types, mixed []string
	for _, name := range sortedKeys(counts) {
		if counts[name] > 0 {
			types, mixed = append(types, name), append(mixed, fmt.Sprintf("%s=%d", cmp.Or(name, nodes.UnknownType), counts[name]))
		}
	}
	w.gpuType = strings.Join(types, "|")
	if len(types) > 1 {
		w.mixed = strings.Join(mixed, ",")
	}
}

// readGres takes from gres.conf the GPU types that slurm.conf leaves out. As in Slurm, slurm.conf gives the counts.
func (c *converter) readGres() {
	found := map[*host]map[string]int{}
	for _, r := range c.gres {
		flags := r["flags"]
		delete(r, "flags")
		c.skipWords(flags, "CountOnly nvidia_gpu_env amd_gpu_env intel_gpu_env opencl_env no_gpu_env")
		c.skipRest(r, gresKeys)
		detects := r["autodetect"].value != "" && r.lower("autodetect") != "off"
		if r.lower("name") != "gpu" && !detects {
			continue
		}
		count := c.count(r["count"], max(1, len(c.expand(r["file"]))))
		for _, h := range c.gresHosts(r) {
			switch gpuType := r["type"].value; {
			case h.gpus == 0 || h.gpuType != "" && h.gpuType != nodes.UnknownType:
			case gpuType != "" && found[h] == nil:
				found[h] = map[string]int{gpuType: count}
			case gpuType != "":
				found[h][gpuType] += count
			case detects:
				h.gpuType = nodes.UnknownType
			}
		}
	}
	for h, counts := range found {
		total := 0
		for _, count := range counts {
			total += count
		}
		h.setTypes(counts)
		if total != h.gpus {
			h.mixed = ""
		}
	}
}

// gresHosts returns the nodes that a line of gres.conf is for.
func (c *converter) gresHosts(r record) (hosts []*host) {
	list, isNamed := r["nodename"]
	if !isNamed {
		c.countNames(r.first("name", "autodetect"), len(c.hosts))
		if c.err != nil {
			return nil
		}
		return c.hosts
	}
	for _, name := range c.expand(list) {
		h := c.hostByName[name]
		if h != nil {
			hosts = append(hosts, h)
		}
		if h != nil && h.gpus == 0 && r.lower("name") == "gpu" {
			c.warn("%s: some nodes have GPUs here but no Gres=gpu in slurm.conf, so they offer none", list.file)
		}
	}
	return hosts
}
