package outdir

import (
	"regexp"
	"strconv"
	"strings"
)

// Folders gives each name its own folder under root, spelt so that any file system takes
// it and ending in a slash. An empty name stands for root itself.
func Folders(root string, names []string) (folders []string) {
	const longest = 60
	awkward, taken := regexp.MustCompile(`[^\pL\pN_=-]+`), map[string]bool{}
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
