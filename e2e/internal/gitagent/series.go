package gitagent

import (
	"fmt"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// Version is one commit's message, and the content that it gives a file.
type Version struct{ Message, Content string }

// NewSeries commits each version of a file on top of the last, starting from a
// commit of repo's. Each pack has the earlier commits too, which GitHub may lack.
func NewSeries(repo *fakegithub.Repo, parent, path string, versions []Version) (series []Commit) {
	var p pack
	entries := map[string]entry{}
	for _, path := range repo.Paths(parent) {
		file := repo.File(parent, path)
		entries[path] = entry{file.Mode, objectID("blob", file.Content)}
	}
	for _, version := range versions {
		const signature = "Agent <agent@example.com> 1800000000 +0000"
		entries[path] = entry{"100644", p.add("blob", version.Content)}
		parent = fmt.Sprintf("%x", p.add("commit", fmt.Sprintf("tree %x\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", p.addTree(entries), parent, signature, version.Message)))
		series = append(series, Commit{parent, p.bytes()})
	}
	return series
}
