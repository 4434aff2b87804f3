package tools

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
)

// Call is a tools/call, parsed and normalised.
type Call struct {
	// Tool is nil if there is no such tool.
	Tool   *Tool
	Action Action
	// Request is what the arguments ask for; the guard adds who is asking.
	Request policy.Request
	Cursor  Cursor
	// trustedOnly is nil unless the call says.
	trustedOnly *bool
	// Canonical is the one spelling of the arguments. It parses to the same Call.
	Canonical json.RawMessage
	// Logged is Canonical with every free text replaced by its length and digest.
	Logged json.RawMessage
}

// Parse never fails: what is wrong with a call goes into Request.Malformed,
// so that it is decided and recorded like any other.
func Parse(toolName string, arguments []byte, inspector inspect.Inspector) *Call {
	call := Unparsed(toolName, arguments, inspector)
	if call.Tool == nil {
		return call
	}
	call.Action = call.Tool.action()
	seen := &inspection{Inspector: inspector}
	object := decodeArguments(arguments, call.params(), seen)
	var refused error
	if action, ok := call.Action.(prechecked); ok && len(seen.problems) == 0 {
		if refused = action.precheck(&call.Request.Effects); refused != nil {
			seen.problems = append(seen.problems, refused.Error())
		}
	}
	if _, reads := call.Action.(Reader); reads && len(seen.problems) == 0 {
		if err := call.Cursor.bind(object); err != nil {
			seen.problems = append(seen.problems, err.Error())
		}
	}
	malformed := func(rule policy.Rule, message string) *Call {
		call.Request = policy.Request{Tool: toolName, Repo: call.Request.Repo, Malformed: &policy.Reason{Rule: rule, Message: message}}
		return call
	}
	switch denial, hasRule := errors.AsType[policy.Denial](refused); {
	case seen.secretName != "":
		return malformed(policy.RuleSecrets, seen.secretName+" holds a credential. Remove it.")
	case hasRule && denial[0].Rule != policy.RuleInputInvalid:
		return malformed(denial[0].Rule, denial[0].Message)
	case len(seen.problems) > 0:
		return malformed(policy.RuleInputInvalid, describeProblems(seen.problems))
	}
	_, call.Request.Write = call.Action.(Writer)
	call.Request.Texts, call.Request.CommitBytes = seen.texts, seen.commitBytes
	call.Canonical, call.Logged = object.canonical, object.logged
	return call
}

// Unparsed describes a call without reading its arguments, for a caller who
// is refused before they matter.
func Unparsed(toolName string, arguments []byte, inspector inspect.Inspector) *Call {
	call := &Call{Tool: Lookup(toolName), Request: policy.Request{Tool: toolName}}
	call.Logged = encode(map[string]digest{"unparsed": digestOf(inspector, arguments)})
	if call.Tool == nil {
		call.Request.Tool = inspector.Label(toolName)
		call.Request.Malformed = &policy.Reason{Rule: policy.RuleToolUnknown, Message: fmt.Sprintf("There is no tool %q.", call.Request.Tool)}
	}
	return call
}

func describeProblems(problems []string) string {
	const most = 20
	if len(problems) > most {
		problems = append(problems[:most], fmt.Sprintf("and %d more", len(problems)-most))
	}
	return "Fix these arguments and call again:\n- " + strings.Join(problems, "\n- ")
}

// params returns the action's own parameters with those that every tool of its kind takes.
func (c *Call) params() []param {
	own := c.Action.params()
	repo := []param{repoParam(&c.Request.Repo)}
	switch c.Action.(type) {
	case Writer:
		return append(append(repo, own...), boolean("dry_run", &c.Request.DryRun).about("Only preview"))
	case Reader:
		if c.Tool.Filtered {
			own = append(own, flag("trusted_only", &c.trustedOnly).about("false shows outsiders' items, after which writes need approval"))
		}
		return append(append(repo, own...), cursorParam(&c.Cursor))
	}
	return own
}

// Filter returns what the call asks to be left out of its result.
func (c *Call) Filter() policy.Filter {
	switch {
	case c.trustedOnly == nil:
		return policy.FilterDefault
	case *c.trustedOnly:
		return policy.FilterUntrusted
	}
	return policy.FilterNothing
}

// Patience returns how long a read may be repeated while its report is pending.
func (c *Call) Patience() time.Duration {
	if status, ok := c.Action.(*getStatus); ok {
		return time.Duration(status.waitSeconds) * time.Second
	}
	return 0
}

// Identity is what makes two writes the same write. A dry run is never compared.
func (c *Call) Identity() string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(c.Request.Tool+"\n"), c.Canonical...)))
}
