package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var scanResult = regexp.MustCompile(`(?m)^BenchmarkFind/(\S+?)(?:-\d+)?\s.*\s([\d.]+) MB/s`)

// measureScanning runs the Go benchmarks of pkg/content.
func (b *bench) measureScanning() {
	printed := goCommand(nil, "test", module+"/pkg/content", "-run", "^$", "-bench", "^BenchmarkFind$")
	speeds := map[string]float64{}
	table := b.report.table("Secret scanning", "MB/s")
	for _, match := range scanResult.FindAllStringSubmatch(printed, -1) {
		text := strings.ReplaceAll(match[1], "_", " ")
		speeds[text] = must(strconv.ParseFloat(match[2], 64))
		table.add(text, fmt.Sprintf("%.0f", speeds[text]))
	}
	short, long := speeds["one line of 2 MB"], speeds["one line of 20 MB"]
	expect(short > 0 && long > 0, "some benchmarks of pkg/content are missing:\n%s", printed)
	b.report.figure("Time per byte on one line of 20 MB, against 2 MB", short/long, "%.2f")
}
