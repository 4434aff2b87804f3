package ctl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// daysOrWeeks matches the units that time.ParseDuration lacks, as in 7d or 1d12h.
var daysOrWeeks = regexp.MustCompile(`^(\d{1,4})([dw])(.*)$`)

// parseMoment reads a date, a time or an age, in the time zone of now unless it names one.
// A date ends when the next day starts; the others end as they start. "" gives zero times.
func parseMoment(text string, now time.Time) (start, end time.Time, err error) {
	if text == "" {
		return start, end, nil
	}
	if age, ok := parseAge(text); ok {
		return now.Add(-age), now.Add(-age), nil
	}
	if back, named := map[string]int{"today": 0, "yesterday": 1}[strings.ToLower(text)]; named {
		text = now.AddDate(0, 0, -back).Format(time.DateOnly)
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	for _, full := range []string{strings.Replace(text, " ", "T", 1), now.Format("2006-01-02T") + text} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
			if moment, err := time.ParseInLocation(layout, full, now.Location()); err == nil {
				return moment, moment, nil
			}
		}
	}
	return start, end, fmt.Errorf("%q is not a date (2026-03-01), a time (2026-03-01T14:30) or an age (1h, 7d)", text)
}

func parseAge(text string) (age time.Duration, ok bool) {
	if match := daysOrWeeks.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1])
		if match[2] == "w" {
			days *= 7
		}
		if age, text = time.Duration(days)*24*time.Hour, match[3]; text == "" {
			return age, true
		}
	}
	rest, err := time.ParseDuration(text)
	return age + rest, err == nil && rest >= 0 && age+rest >= 0
}
