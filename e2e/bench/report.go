package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// report is what a run prints, in Markdown.
type report struct {
	setting string
	figures table
	tables  []*table
}

// table's first row is its heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) markdown() string {
	text := "\n"
	for i, row := range t {
		if text += "| " + strings.Join(row, " | ") + " |\n"; i == 0 {
			text += strings.Repeat("|---", len(row)) + "|\n"
		}
	}
	return text
}

func (r *report) table(title string, columns ...string) *table {
	t := &table{append([]string{title}, columns...)}
	r.tables = append(r.tables, t)
	return t
}

// figure adds a measurement that belongs in no table of its own.
func (r *report) figure(what string, measured float64, format string) {
	r.figures.add(what, fmt.Sprintf(format, measured))
}

func (r *report) markdown() string {
	text := r.setting
	if len(r.figures) > 0 {
		text += append(table{{"What", "Measured"}}, r.figures...).markdown()
	}
	for _, t := range r.tables {
		text += t.markdown()
	}
	return text
}

// describeRun refuses a folder in memory, where a sync costs nothing.
func describeRun(dir string) string {
	must(os.Stat(dir))
	fileSystem := strings.Fields(string(must(exec.Command("df", "--output=fstype", dir).Output())))[1]
	expect(fileSystem != "tmpfs" && fileSystem != "ramfs", "%s is in memory; give -dir a folder on a disk", dir)
	load := strings.Fields(string(must(os.ReadFile("/proc/loadavg"))))[0]
	return fmt.Sprintf("`%s` on %d cores of %s, with %s and a load average of %s beforehand.\nThe log is on %s, where an append and its sync take %.2f ms.\n",
		strings.Join(append([]string{"go run ./e2e/bench"}, os.Args[1:]...), " "), runtime.NumCPU(), procField("cpuinfo", "model name"), runtime.Version(), load, fileSystem, ms(syncTime(dir)))
}

func syncTime(dir string) time.Duration {
	file := must(os.CreateTemp(dir, "repoward-bench-"))
	defer os.Remove(file.Name())
	defer file.Close()
	var samples []time.Duration
	for range 101 {
		samples = append(samples, timed(func() {
			must(file.Write(make([]byte, 1000)))
			check(file.Sync())
		}))
	}
	return percentile(samples, 50)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func percentile[T cmp.Ordered](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}
