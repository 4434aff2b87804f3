// Bench measures the built shim and daemon against the fake GitHub, and prints
// the figures of docs/performance.md. It needs Linux.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// part is one group of measurements.
type part struct {
	name    string
	measure func(*bench)
}

// Memory comes last, since its tree would slow the fake's garbage collection for the others.
var parts = []part{
	{"job", (*bench).measureJob}, {"reads", (*bench).measureReads}, {"load", (*bench).measureLoad},
	{"scan", (*bench).measureScanning}, {"shim", (*bench).measureShim}, {"git", (*bench).measureGit}, {"gh", (*bench).measureGh},
	{"search", (*bench).measureSearch}, {"diff", (*bench).measureDiff}, {"hold", (*bench).measureHold},
	{"memory", (*bench).measureMemory},
}

func main() {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	compare := flag.String("compare", "", "the path of a github-mcp-server binary, to run the job through as well")
	dir := flag.String("dir", "/var/tmp", "a folder on a real disk, below which the daemon keeps its log")
	only := flag.String("only", "", "run only these parts: "+strings.Join(names, ","))
	flag.Parse()
	chosen := strings.Split(cmp.Or(*only, strings.Join(names, ",")), ",")
	if flag.NArg() > 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	debug.SetGCPercent(400) // the fake shares the processor with what is measured
	if err := run(*dir, *compare, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(dir, compare string, chosen []string) (err error) {
	defer catch(&err)
	b := newBench(dir, compare)
	defer b.close()
	b.start()
	for _, p := range parts {
		if slices.Contains(chosen, p.name) {
			fmt.Fprintln(os.Stderr, "Measuring:", p.name)
			b.github.ClearRequests()
			p.measure(b)
		}
	}
	fmt.Print(b.report.markdown())
	return nil
}

// failure is what check panics with: nothing can be measured after any error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// catch, when deferred, turns a failure back into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}
