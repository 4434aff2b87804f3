package audit

// The rule of each system record.
const (
	EventStart         = "daemon.start"
	EventFlood         = "limits.flood"
	EventLabelsExpired = "flow.window"
	EventRunExpired    = "run.expired"
	EventHeldExpired   = "approvals.expired"
	EventHeldVoid      = "approvals.void"
	EventWorkspace     = "flow.workspace"
)

// The tool of each operator record, and of a receipt's.
const (
	ActionApprove  = "approve"
	ActionFollowUp = "follow-up"
	ActionDeny     = "deny"
	ActionReset    = "flow reset"
	ActionReload   = "policy reload"
	ActionExplain  = "policy explain"
	ActionRunStart = "run start"
	ActionRunEnd   = "run end"
	ActionReceipt  = "receipt"
	ActionInvite   = "passkey invite"
	ActionEnrol    = "passkey enrol"
	ActionRevoke   = "passkey revoke"
	ActionSignIn   = "sign in"
	// These three are only ever refusals, so that none is taken for an approval or a denial.
	ActionDecide = "decide"
	ActionPage   = "page"
	ActionRelay  = "relay"
)
