package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/fakegithub"
)

const (
	diffFiles   = 1000
	diffReaders = 24
	// readerPages is how many pages each of the many readers takes.
	readerPages = 8
)

// measureDiff has an installation of its own, so that its memory is no other part's.
func (b *bench) measureDiff() {
	own := newBench(b.home, "")
	defer own.close()
	own.start()
	table := b.report.table(fmt.Sprintf("The diff of %d files of 8 KB, by pages", diffFiles),
		"Pages", "KB a page", "Requests a page, median", "Requests a page, most", "The daemon's processor ms a page", "The daemon's peak memory, MB")
	measure := func(what string, read func() (pages, size int, requests []int)) {
		before := processorTime(own.daemon.Process.Pid)
		pages, size, requests := read()
		used, counts := processorTime(own.daemon.Process.Pid)-before, []string{"", ""}
		if len(requests) > 0 {
			counts = []string{fmt.Sprint(percentile(requests, 50)), fmt.Sprint(slices.Max(requests))}
		}
		table.add(what, fmt.Sprint(pages), fmt.Sprint(size/pages/1000), counts[0], counts[1],
			fmt.Sprintf("%.1f", ms(used)/float64(pages)), fmt.Sprintf("%.0f", peakMegabytes(own.daemon)))
	}

	shims, first, second := own.shims(diffReaders), own.largePull("first"), own.largePull("second")
	defer shims.close()
	measure("One reader, to the end", func() (pages, size int, requests []int) {
		files := 0
		own.github.ClearRequests()
		for page := range first.pages(shims[0]) {
			pages, size, files = pages+1, size+len(page), files+bytes.Count(page, []byte("added generated/"))
			requests = append(requests, len(own.github.Requests()))
			own.github.ClearRequests()
		}
		expect(files == diffFiles, "the pages have %d files", files)
		return pages, size, requests
	})
	measure(fmt.Sprintf("%d readers at once, from cold", diffReaders), func() (pages, size int, _ []int) {
		sizes := make([][]int, len(shims))
		shims.together(func(i int, shim *client) {
			for page := range second.pages(shim) {
				if sizes[i] = append(sizes[i], len(page)); len(sizes[i]) == readerPages {
					break
				}
			}
		})
		for _, n := range slices.Concat(sizes...) {
			pages, size = pages+1, size+n
		}
		return pages, size, nil
	})
}

type largePull struct {
	repo   string
	number int
}

// largePull opens a maintainer's pull request, in a new repository.
func (b *bench) largePull(name string) largePull {
	repo, files := b.github.AddRepo(owner+"/"+name, fakegithub.Private), fakegithub.Files{}
	for i := range diffFiles {
		path := fmt.Sprintf("generated/s%d/part_%d.go", i/20, i)
		for files[path] = ""; len(files[path]) < 7500; {
			files[path] += source(path)
		}
	}
	repo.Commit("main", "Start", fakegithub.Files{"README.md": "# Shop\n"})
	repo.SetCollaborator("maya", fakegithub.Write)
	repo.SetBranch("generate", "main")
	repo.Commit("generate", "Generate", files)
	return largePull{repo.Name(), repo.AddPull(fakegithub.Pull{Author: "maya", Head: "generate", Title: "Generate"})}
}

// pages yields each answer in turn.
func (p largePull) pages(shim *client) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for cursor := ""; ; {
			var page []byte
			page, cursor = shim.decide("github_get_pull_request", args{"repo": p.repo, "number": p.number, "view": "diff", "cursor": cursor}, "allow")
			if !yield(page) || cursor == "" {
				return
			}
		}
	}
}
