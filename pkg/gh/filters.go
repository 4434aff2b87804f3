package gh

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// listFilter is the flags that "pr list" and "issue list" share.
type listFilter struct {
	state                    *string
	author, assignee, search string
	labels                   []string
	limit                    int
}

func limitFlag(cmd *cobra.Command, into *int, initial int) {
	cmd.Flags().IntVarP(into, "limit", "L", initial, "The most items to show")
}

func listFlags(cmd *cobra.Command, states ...string) *listFilter {
	f := &listFilter{state: choiceFlag(cmd, "state", "s", "Only those in this state", "open", states...)}
	cmd.Flags().StringVarP(&f.author, "author", "A", "", "Only those by this `login`, or @me")
	cmd.Flags().StringVarP(&f.assignee, "assignee", "a", "", "Only those assigned to this `login`, or @me")
	cmd.Flags().StringVarP(&f.search, "search", "S", "", "Only those that this `query` finds")
	cmd.Flags().StringSliceVarP(&f.labels, "label", "l", nil, "Only those with all of these `labels`")
	limitFlag(cmd, &f.limit, 30)
	return f
}

// qualifier returns a term of a search, or nothing for an empty value.
func qualifier(name, value string) string {
	switch {
	case value == "":
		return ""
	case strings.ContainsAny(value, " \t()"):
		return " " + name + `:"` + value + `"`
	}
	return " " + name + ":" + value
}

func (f *listFilter) qualify(name, value string) { f.search += qualifier(name, value) }

var namesState = regexp.MustCompile(`(?i)(^|\s)-?(is:(open|closed|merged)|(state|closed|merged):\S+)(\s|$)`)

func (f *listFilter) arguments(cmd *cobra.Command) object {
	state := *f.state
	if !cmd.Flags().Changed("state") && namesState.MatchString(f.search) { // as in gh, the query then decides
		state = "all"
	}
	author := f.author
	if app, isApp := strings.CutPrefix(author, "app/"); isApp {
		author = app + "[bot]"
	}
	return object{"state": state, "author": author, "assignee": f.assignee, "labels": f.labels, "search": strings.TrimSpace(f.search)}
}
