package traces

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// pages finds the lists of which an API gave only a part. The pages of one list may be in several files.
type pages struct {
	lists []*pagedList
	byKey map[string]*pagedList
}

type pagedList struct {
	file *trace.File
	// total is 0 if the API gives none. ended is set by a page that points to no next one.
	read, total int
	ended       bool
}

// note takes the members that stood around a list.
func (p *pages) note(f *trace.File, wrapper *stream.Item) error {
	var page struct {
		Kind          string
		Metadata      struct{ Continue, ResourceVersion string }
		Total         int    `json:"total_count"`
		NextPageToken string `json:"nextPageToken"`
		NextToken     string `json:"next_page_token"`
	}
	_ = json.Unmarshal(wrapper.JSON, &page) // a member of another type means something else
	// Kubernetes gives all pages of a list one resourceVersion, and GitHub one total_count.
	key := fmt.Sprint(page.Kind, "/", page.Metadata.ResourceVersion, "/", page.Total)
	list := p.byKey[key]
	if list == nil {
		list = &pagedList{file: f, total: page.Total}
		p.lists, p.byKey[key] = append(p.lists, list), list
	}
	list.read += wrapper.Listed
	list.ended = list.ended || cmp.Or(page.Metadata.Continue, page.NextPageToken, page.NextToken) == ""
	return nil
}

func (p *pages) warn() error {
	for _, list := range p.lists {
		switch {
		case list.read < list.total:
			list.file.Warnf("it has %d of a list of %d, and the further pages are missing; export them all, as gh api --paginate does", list.read, list.total)
		case !list.ended:
			list.file.Warnf("the list is partial: its further pages are missing; export them all, as kubectl get does")
		}
	}
	return nil
}
