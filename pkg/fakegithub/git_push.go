package fakegithub

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
	"github.com/repoward/repoward/pkg/gitwire"
)

// push is a request to receive-pack, and what became of it.
type push struct {
	commands     []*pushCommand
	capabilities []string
	// unpacked is git's line about the pack, and messages is what the user is shown after "remote:".
	unpacked string
	messages bytes.Buffer
}

type pushCommand struct {
	old, next, ref string
	// refusal is empty if the ref may move.
	refusal string
}

// push has git check the pack and the commands in the request's own repository,
// then applies GitHub's rules and moves the real refs.
func (c *gitCall) push() Response {
	p, commands := parsePush(c.Body)
	cmd := c.dir.git(context.Background(), "receive-pack", "--stateless-rpc", ".")
	cmd.Stdin, cmd.Stderr = io.MultiReader(bytes.NewReader(commands), c.body), &p.messages
	report, err := cmd.Output()
	if p.readReport(report); err != nil && p.unpacked == "" {
		return gitFailure(http.StatusBadRequest, p.messages.String())
	}
	objects, err := c.dir.giveBack(c.lender)
	if err != nil {
		return gitFailure(http.StatusInternalServerError, err.Error())
	}
	c.land(p, objects)
	return c.streamed("result", func(w io.Writer) { _, _ = w.Write(p.report()) })
}

// parsePush also returns the commands as git is to get them: asking for a plain report.
func parsePush(body string) (p *push, forGit []byte) {
	p = &push{}
	for r := strings.NewReader(body); ; {
		packet, err := gitwire.ReadPacket(r)
		if err != nil {
			return p, forGit
		} else if packet.Is(gitwire.Flush) {
			return p, append(forGit, packet...)
		}
		line, capabilities, _ := strings.Cut(packet.Text(), "\x00")
		p.capabilities = append(p.capabilities, strings.Fields(capabilities)...)
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			p.commands = append(p.commands, &pushCommand{fields[0], fields[1], fields[2], "not reported"})
			line += "\x00report-status"
		}
		forGit = gitwire.AppendLine(forGit, line)
	}
}

func (p *push) readReport(report []byte) {
	for r := bytes.NewReader(report); ; {
		packet, err := gitwire.ReadPacket(r)
		if err != nil {
			return
		}
		status, rest, _ := strings.Cut(packet.Text(), " ")
		ref, refusal, _ := strings.Cut(rest, " ")
		if status == "unpack" {
			p.unpacked = packet.Text()
		} else if command := find(p.commands, func(c *pushCommand) bool { return c.ref == ref }); command != nil {
			command.refusal = refusal
		}
	}
}

func (c *gitCall) land(p *push, objects []git.Object) {
	defer c.lock()()
	c.repo.store.Import(objects)
	if p.unpacked != "unpack ok" {
		return
	}
	c.prepareLag(c.Request)
	for _, command := range p.commands {
		command.refusal = cmp.Or(c.repo.mismatch(command), command.refusal)
		if command.refusal == "" {
			command.refusal = c.repo.decline(command, &p.messages)
		}
	}
	allFail := slices.Contains(p.capabilities, "atomic") && slices.ContainsFunc(p.commands, func(c *pushCommand) bool { return c.refusal != "" })
	for _, command := range p.commands {
		switch {
		case command.refusal != "":
		case allFail:
			command.refusal = "atomic transaction failed"
		case command.next == noObject:
			c.repo.removeRef(command.ref, c.opts.Login)
		default:
			c.repo.setRef(command.ref, command.next, c.opts.Login)
		}
	}
}

// mismatch refuses a command whose ref is not at its old id. It may have moved since git looked.
func (r *Repo) mismatch(command *pushCommand) string {
	prefix := fmt.Sprintf("cannot lock ref '%s': ", command.ref)
	switch now := cmp.Or(r.refs[command.ref], noObject); {
	case now == command.old || strings.HasPrefix(command.ref, pullPrefix):
		return ""
	case now == noObject:
		return prefix + fmt.Sprintf("unable to resolve reference '%s'", command.ref)
	case command.old == noObject:
		return prefix + "reference already exists"
	default:
		return prefix + fmt.Sprintf("is at %s but expected %s", now, command.old)
	}
}

// decline applies branch protection and rulesets, and explains a refusal in messages.
func (r *Repo) decline(command *pushCommand, messages io.Writer) string {
	branch, isBranch := strings.CutPrefix(command.ref, branchPrefix)
	stopping := stopUpdate
	switch {
	case !isBranch:
		return ""
	case r.protected[branch]:
		fmt.Fprintf(messages, "error: GH006: Protected branch update failed for %s.\n", command.ref)
		return "protected branch hook declined"
	case command.next == noObject:
		stopping = stopDeletion
	case command.old == noObject:
		stopping = stopCreation
	case !r.store.Commits[command.next].Contains(r.tip(branch)):
		stopping = stopRewrite
	}
	if violation := r.violationOf(branch, slices.Concat(stopping, r.stopCommits(r.store.Commits[command.next]))); violation != "" {
		fmt.Fprint(messages, "error: GH013: "+strings.Replace(violation, "\n", " for "+command.ref+".\n", 1))
		return "push declined due to repository rule violations"
	}
	return ""
}

// report is the answer, in the form that the client asked for.
func (p *push) report() []byte {
	var report []byte
	if slices.Contains(p.capabilities, "report-status") || slices.Contains(p.capabilities, "report-status-v2") {
		report = gitwire.AppendLine(nil, p.unpacked)
		for _, command := range p.commands {
			if command.refusal == "" {
				report = gitwire.AppendLine(report, "ok "+command.ref)
			} else {
				report = gitwire.AppendLine(report, "ng "+command.ref+" "+command.refusal)
			}
		}
		report = append(report, gitwire.Flush...)
	}
	if !slices.Contains(p.capabilities, "side-band-64k") {
		return report
	}
	return slices.Concat(onBand(2, p.messages.Bytes()), onBand(1, report), []byte(gitwire.Flush))
}

func onBand(band byte, data []byte) (packets []byte) {
	for chunk := range slices.Chunk(data, gitwire.MaxData-1) {
		packets = fmt.Appendf(packets, "%04x%c%s", len("0000")+1+len(chunk), band, chunk)
	}
	return packets
}
