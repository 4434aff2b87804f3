package github

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var (
	searchToken = regexp.MustCompile(`(?:"[^"]*"|[^\s"])+`)
	sortTerm    = regexp.MustCompile(`^sort:(comments|created|updated|interactions|reactions(?:-(?:\+1|-1|smile|tada|heart|thinking_face))?)(?:-(asc|desc))?$`)
)

// cutSort turns a search's sort: qualifier into the parameters that the REST API documents for it.
func cutSort(terms string) (rest string, order url.Values, err error) {
	var kept []string
	for _, term := range searchToken.FindAllString(terms, -1) {
		lower := strings.ToLower(term)
		switch match := sortTerm.FindStringSubmatch(lower); {
		case !strings.HasPrefix(strings.TrimPrefix(lower, "-"), "sort:"):
			kept = append(kept, term)
		case match == nil || order != nil:
			return "", nil, Errorf(Rejected, "A search takes one sort: of comments, created, updated, interactions or reactions, with -asc or -desc.")
		default:
			order = url.Values{"sort": {match[1]}, "order": {cmp.Or(match[2], "desc")}}
		}
	}
	return strings.Join(kept, " "), order, nil
}
