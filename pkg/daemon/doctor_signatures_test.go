package daemon

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestDoctorSaysWhatRequiredSignaturesMean(t *testing.T) {
	h := newHost(t, fakegithub.Options{})
	d := h.start()
	h.wantNotIn(h.examine(d), "signatures")
	h.web.AddRules(fakegithub.Ruleset{Pattern: "main", Rules: []string{"required_signatures"}})
	h.wantIn(h.examine(d), "warn signatures: acme/web: a ruleset requires signed commits on main.", "may refuse to merge what git push sends")
	h.web.AddRules(fakegithub.Ruleset{Pattern: "agent/*", Rules: []string{"required_signatures"}})
	h.wantIn(h.examine(d), "on main and agent/*.", "an executable file", "GitHub refuses what git push sends")
}
