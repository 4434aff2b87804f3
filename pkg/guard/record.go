package guard

import (
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const (
	// Only calls far past the policy's default limits have more than this to record.
	maxLoggedArgs  = 256 << 10
	maxLoggedInput = 1 << 20
	// recordOverhead is about what a record's fixed fields take.
	recordOverhead = 600
)

// Operator is the OS user behind a request on the admin socket, or the approver for whom that user relays.
type Operator struct {
	UID  uint32
	Name string

	approver string
	passkey  state.PasskeyID
}

// For returns the holder of a passkey, under a name that no OS user has.
func (o Operator) For(key state.Passkey) Operator {
	return Operator{UID: o.UID, Name: key.Approver + " (passkey)", approver: key.Approver, passkey: key.ID}
}

// Did returns the record of an action.
func (o Operator) Did(action string) *audit.Record {
	return &audit.Record{
		Phase: audit.PhaseOperator, UID: &o.UID, Operator: o.Name, Approver: o.approver, Passkey: string(o.passkey),
		Tool: action, Decision: string(policy.Allow),
	}
}

// RecordRefusal records that an action on the admin socket was refused.
func (g *Guard) RecordRefusal(by Operator, action, why string) {
	if g.limiter.MayRecordRefusal(by.UID, false, g.now()) {
		record := by.Did(action)
		record.Decision, record.Detail = string(policy.Deny), why
		_, _ = g.commit(ledger.Entry{Record: record}) // nothing depends on it
	}
}

// commit has the ledger make an entry durable, and wakes those who wait for an approval.
func (g *Guard) commit(entry ledger.Entry) (ledger.Committed, error) {
	if entry.Record != nil && entry.Record.Policy == "" {
		entry.Record.Policy = g.Policy().Hash
	}
	done, err := g.ledger.Commit(entry)
	if err != nil {
		g.log.Error("cannot write the audit log or the state", "error", err)
	} else if entry.Event != nil && entry.Approval != "" {
		g.decided.Wake()
		g.announceEnd(entry)
	}
	return done, err
}

// logged returns the call as records and the journal hold it.
func (c *call) logged() state.Call {
	logged := state.Call{Caller: c.caller, Tool: c.Request.Tool, Repo: c.Request.Repo, Args: audit.Bounded(c.Logged, maxLoggedArgs)}
	if c.Request.Write {
		logged.Key = c.key()
	}
	return logged
}

// entry returns the call's entry in the ledger. Its record has all that the rules were given.
func (c *call) entry(phase audit.Phase, result Result, event state.Event) ledger.Entry {
	logged := c.logged()
	input := policy.Input{
		Request: c.Request, Facts: c.facts, Stage: c.stage, Decision: c.verdict.Decision, Rule: c.verdict.Rule(), Waiver: c.verdict.Waiver,
		TrustedOnly: c.Filter() == policy.FilterUntrusted, Unfiltered: c.Filter() == policy.FilterNothing, Workspace: c.caller.Workspace,
		Shown: policy.Distinct(c.origins), Withheld: policy.Distinct(c.withheld), Gained: c.shown.Labels, Resumed: c.held != nil, Overtaken: c.overtaken,
	}
	if result.page != nil {
		input.PageBytes, input.More = len(result.page.Text("")), result.Cursor != ""
	}
	record := recordOf(logged, phase, result)
	c.nameApprover(record)
	if record.Policy, record.Input = c.rules.Hash, audit.JSON(input); len(record.Input) > maxLoggedInput {
		record.Input = audit.Bounded(audit.JSON(input.Outline(len(record.Input))), maxLoggedInput)
	}
	if c.caller.Principal != "" {
		c.g.limiter.AddLogged(c.caller.UID, recordOverhead+len(record.Args)+len(record.Input), c.g.now())
	}
	entry := ledger.Entry{Subject: state.Subject{Scope: c.caller.Scope(), Key: logged.Key, Approval: result.Approval}, Record: record, Event: event}
	if c.held == nil { // a held call's labels come with its result
		entry.Shown = c.shown
		entry.Shown.Caller = c.caller
	}
	if _, holds := event.(state.Held); holds {
		entry.Pack = c.proposal.Pack
	}
	return entry
}

func recordOf(call state.Call, phase audit.Phase, result Result) *audit.Record {
	record := &audit.Record{
		Phase: phase, UID: &call.UID, Principal: call.Principal, Agent: call.Agent, Run: string(call.Run), Approval: string(result.Approval),
		Tool: call.Tool, Repo: call.Repo.String(), Args: call.Args, Decision: string(result.Decision), Rule: string(result.Rule),
	}
	if result.Meta != (state.Meta{}) {
		record.Result = audit.JSON(result.Meta)
	}
	return record
}
