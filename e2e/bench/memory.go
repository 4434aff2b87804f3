package main

import (
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func (b *bench) measureShim() {
	listed := func(start func() *client) float64 {
		var samples []time.Duration
		for range 31 {
			server := start()
			samples = append(samples, server.listed)
			server.close()
		}
		return ms(percentile(samples, 50))
	}
	// Memory is taken after enough calls for the garbage collector to have settled.
	peak := func(server *client, job func(*client, project) steps) float64 {
		defer server.close()
		reads := job(server, b.newProject(fakegithub.Public, true))
		for range 500 {
			reads[0]()
			reads[1]()
		}
		return peakMegabytes(server.server)
	}
	ours := [2]float64{listed(b.shim), peak(b.shim(), guarded)}
	b.report.figure("A shim has listed its tools, median", ours[0], "%.1f ms")
	b.report.figure("A shim's peak memory over 1,000 reads", ours[1], "%.1f MB")
	if b.compare != "" {
		table := b.report.table("Each agent's process", "Has listed its tools, ms", "Peak memory, MB")
		table.add("github-mcp-server", fmt.Sprintf("%.1f", listed(b.githubServer)), fmt.Sprintf("%.1f", peak(b.githubServer(), unguarded)))
		table.add("repoward-shim", fmt.Sprintf("%.1f", ours[0]), fmt.Sprintf("%.1f", ours[1]))
	}
}

// measureMemory fills the caches of folders and files, with a tree that is listed whole although GitHub would cut it short.
func (b *bench) measureMemory() {
	const shims, files, pushes = 200, 100_000, 3
	b.github.Configure(func(o *fakegithub.Options) { o.TreeLimit = 2 * files })
	repo, large := b.github.AddRepo(owner+"/monorepo", fakegithub.Private), source("a large file")
	for len(large) < 50_000 {
		large += large
	}
	path := func(i int) string { return fmt.Sprintf("teams/t%d/services/s%d/handler_%d.go", i/1000, i/20, i) }
	agents := b.shims(shims)
	defer agents.close()
	for push := range pushes {
		changes := fakegithub.Files{}
		for i := range files { // each push changes every folder
			if changes[path(i)] = fmt.Sprintf("// Version %d of file %d.\n", push, i); i%(files/shims) == 0 {
				changes[path(i)] += large
			}
		}
		repo.Commit("main", "Change everything", changes)
		agents.together(func(i int, shim *client) {
			i *= files / shims
			shim.call("github_get_file", args{"repo": repo.Name(), "path": path(i)}, fmt.Sprintf("Version %d of file %d.", push, i))
		})
	}
	b.report.figure("The daemon's peak memory with 200 shims and 100,000 files", peakMegabytes(b.daemon), "%.0f MB")
}
