package content

import (
	"maps"
	"slices"
	"sync"
)

// ruleSet runs each rule only in windows around its keywords. A rule's windows
// are merged, so it reads no byte twice however dense the keywords are.
type ruleSet struct {
	rules    []func() *rule // each is compiled when its keyword is first seen
	keywords keywordIndex
	allowed  allowlist
}

func newRuleSet(specs []ruleSpec, allowed allowlist) *ruleSet {
	set := &ruleSet{allowed: allowed}
	for i, spec := range specs {
		set.rules = append(set.rules, sync.OnceValue(func() *rule { return compileRule(spec) }))
		for _, word := range spec.Keywords {
			set.keywords.add(keyword{lowerASCII(word), i})
		}
	}
	return set
}

func (s *ruleSet) find(text string) []Finding {
	lower, whole := lowerASCII(text), span{0, len(text)}
	windows := map[int][]span{} // by rule
	for at, word := range s.keywords.in(lower) {
		windows[word.rule] = s.rules[word.rule]().extend(windows[word.rule], text, span{at, at + len(word.text)}, whole)
	}
	var found []Finding
	for _, i := range slices.Sorted(maps.Keys(windows)) {
		r := s.rules[i]()
		for _, window := range r.promising(widen(windows[i], spare, whole), text, lower) {
			found = s.appendMatches(found, r, text, window)
		}
	}
	return found
}

func (s *ruleSet) appendMatches(found []Finding, r *rule, text string, window span) []Finding {
	part := text[window.start:window.end]
	for _, match := range r.pattern.FindAllStringSubmatchIndex(part, -1) {
		// A window's edge passes for a word boundary or the end of the text.
		// A true match lies clear of it.
		if match[0] == 0 && window.start > 0 || match[1] == len(part) && window.end < len(text) {
			continue
		}
		at := r.secretIn(match)
		f := beforeCode(text, Finding{r.ID, window.start + at.start, window.start + at.end})
		secret := text[f.Start:f.End]
		if entropy(secret) > r.Entropy && !r.allowed.has(secret) && !s.allowed.has(secret) && !isStockLogin(text, window.start+match[0], f) {
			found = append(found, f)
		}
	}
	return found
}
