package outdir

import (
	"regexp"
	"strconv"
	"strings"
)

var awkward = regexp.MustCompile(`[^\pL\pN_=-]+`)

// Folders gives each name a folder of its own under root, with a slash at its end, that
// any file system takes. An empty name stands for root itself.
func Folders(root string, names []string) (folders []string) {
	const longest = 60
	taken := map[string]bool{}
	for _, name := range names {
		if name == "" {
			folders = append(folders, root+"/")
			continue
		}
		letters := []rune(strings.Trim(awkward.ReplaceAllString(name, "-"), "-"))
		stem := string(letters[:min(len(letters), longest)])
		folder := stem
		for n := 2; folder == "" || taken[strings.ToLower(folder)]; n++ {
			folder = strings.TrimPrefix(stem+"-"+strconv.Itoa(n), "-")
		}
		taken[strings.ToLower(folder)] = true
		folders = append(folders, root+"/"+folder+"/")
	}
	return folders
}
