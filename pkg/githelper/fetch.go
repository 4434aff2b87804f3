package githelper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/termsafe"
)

// serveFetch relays git's commands until git has no more.
func (h *helper) serveFetch(ctx context.Context) error {
	if err := h.send("\n" + string(gitwire.Advertisement())); err != nil {
		return err
	}
	var fetched fetchSummary
	for {
		command, err := readCommand(h.in)
		if errors.Is(err, io.EOF) {
			if fetched.broughtLFSAttributes(ctx, h.stdout) {
				h.say(fmt.Sprintf(lfsNotice, h.repo))
			}
			return nil
		} else if err != nil {
			return err
		}
		reply, err := h.ask(ctx, command, false)
		if errors.As(err, new(refusal)) {
			return errors.Join(errReported, h.send(string(gitwire.AppendLine(nil, "ERR "+h.summarize(err.Error())))))
		} else if err != nil {
			return err
		}
		fetched.noteCommand(command)
		if err := h.relay(reply, &fetched); err != nil {
			return err
		}
	}
}

func (h *helper) send(text string) error {
	if _, err := h.out.WriteString(text); err != nil {
		return err
	}
	return h.out.Flush()
}

// readCommand reads up to and including a flush packet. It returns io.EOF when git is done.
func readCommand(r io.Reader) (command []byte, err error) {
	for {
		packet, err := gitwire.ReadPacket(r)
		switch {
		case errors.Is(err, io.EOF) && command != nil:
			return nil, errors.New("git stopped in the middle of a command")
		case err != nil:
			return nil, err
		case packet.Is(gitwire.Flush) && command == nil:
			return nil, io.EOF
		}
		if command = append(command, packet...); packet.Is(gitwire.Flush) {
			return command, nil
		}
	}
}

// relay passes on one reply by whole packets, since git would wait for ever for the rest of a part.
func (h *helper) relay(reply io.Reader, fetched *fetchSummary) error {
	for inPack := false; ; {
		packet, err := gitwire.ReadPacket(reply)
		if err != nil {
			return cutOff(err)
		}
		switch data := packet.Data(); {
		case packet.Is(gitwire.Flush):
			if _, err := io.Copy(io.Discard, reply); err != nil {
				return cutOff(err)
			}
			return h.send(gitwire.Flush + gitwire.ResponseEnd)
		case bytes.HasPrefix(data, []byte("ERR ")):
			return errors.Join(errReported, h.send(string(escapeMessage(data, len("ERR ")))))
		case !inPack:
			inPack = packet.Text() == "packfile"
			fetched.noteLine(packet.Text())
		case len(data) > 0 && data[0] != packBand:
			packet = escapeMessage(data, 1)
		}
		if _, err := h.out.Write(packet); err != nil {
			return err
		}
	}
}

// packBand starts the packets that carry the pack. The others have text for the user.
const packBand = 1

// escapeMessage makes a packet of data, whose text starts at the offset. It keeps
// the carriage returns with which a line of progress replaces the last.
func escapeMessage(data []byte, offset int) gitwire.Packet {
	lines := strings.Split(string(data[offset:]), "\r")
	for i, line := range lines {
		lines[i] = termsafe.Block(line)
	}
	safe := string(data[:offset]) + strings.Join(lines, "\r")
	safe = safe[:min(len(safe), gitwire.MaxData)]
	return fmt.Appendf(nil, "%04x%s", len(gitwire.Flush)+len(safe), safe)
}
