package ctl

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// count returns "1 record" or "2 records".
func count[N int | uint32 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// relative returns "5m ago" or "in 23h".
func (a *app) relative(t *time.Time) string {
	if t == nil {
		return "-"
	}
	const day = 24 * time.Hour
	since := a.now().Sub(*t)
	if since < -time.Hour { // two hours that have just begun are not "in 1h"
		since = since.Round(time.Minute)
	}
	var amount string
	switch d := since.Abs(); {
	case d < time.Minute:
		amount = fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		amount = fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		amount = fmt.Sprintf("%dh", d/time.Hour)
	default:
		amount = fmt.Sprintf("%dd", d/day)
	}
	if since < 0 {
		return "in " + amount
	}
	return amount + " ago"
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// shellLine joins words into a command that can be pasted into a shell.
func shellLine(words ...string) string { return strings.Join(mapSlice(words, shellWord), " ") }

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// mapSlice never returns nil, so that an empty list is [] in JSON.
func mapSlice[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}
