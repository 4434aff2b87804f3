package githelper

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/gitwire"
)

var someID = strings.Repeat("a1", 20)

func packets(lines ...string) (b []byte) {
	for _, line := range lines {
		if line == gitwire.Flush || line == gitwire.Delimiter {
			b = append(b, line...)
		} else {
			b = gitwire.AppendLine(b, line)
		}
	}
	return b
}

func FuzzReadCommand(f *testing.F) {
	f.Add(packets("command=ls-refs", gitwire.Delimiter, "peel", gitwire.Flush, gitwire.Flush))
	f.Add(packets("command=fetch", gitwire.Delimiter, "want "+someID, "done", gitwire.Flush))
	f.Add(packets("command=fetch", gitwire.Delimiter))
	f.Add([]byte(gitwire.Flush))
	f.Fuzz(func(t *testing.T, input []byte) {
		r := bytes.NewReader(input)
		command, err := readCommand(r)
		read := input[:len(input)-r.Len()]
		if errors.Is(err, io.EOF) && len(read) > 0 && string(read) != gitwire.Flush {
			t.Fatalf("%q was taken for the end of the conversation", read)
		} else if err != nil {
			return
		}
		if !bytes.Equal(command, read) || !bytes.HasSuffix(command, []byte(gitwire.Flush)) {
			t.Fatalf("read %q as %q", read, command)
		}
		var fetched fetchSummary
		if fetched.noteCommand(command); fetched.first != nil && len(fetched.first.Wants) == 0 {
			t.Fatalf("%q wants nothing", command)
		}
	})
}

func FuzzRelay(f *testing.F) {
	f.Add(packets(someID+" HEAD symref-target:refs/heads/main", gitwire.Flush))
	f.Add(packets("acknowledgments", "ready", gitwire.Delimiter, "packfile", "\x01PACK\x1b", "\x02\x1b[2J50%\r", "\x03no", gitwire.Flush))
	f.Add(packets("ERR \x1b]0;title\a"))
	f.Add(packets("packfile", "\x02"+strings.Repeat("\x1b", gitwire.MaxData-2), gitwire.Flush))
	f.Add([]byte("000dpack"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		var toGit bytes.Buffer
		h := &helper{out: bufio.NewWriter(&toGit)}
		err := h.relay(bytes.NewReader(reply), &fetchSummary{})
		if ended := bytes.HasSuffix(toGit.Bytes(), []byte(gitwire.Flush+gitwire.ResponseEnd)); h.out.Flush() != nil || err == nil && !ended {
			t.Fatalf("git would wait after %q", &toGit)
		}
		for inPack := false; toGit.Len() > 0; {
			packet, err := gitwire.ReadPacket(&toGit)
			if err != nil {
				t.Fatalf("git got part of a packet: %v", err)
			}
			data := packet.Data()
			isShown := bytes.HasPrefix(data, []byte("ERR ")) || inPack && len(data) > 0 && data[0] != packBand
			if isShown && bytes.ContainsAny(data[1:], "\x1b\a\b") {
				t.Fatalf("git would show %q", data)
			}
			inPack = inPack || packet.Text() == "packfile"
		}
	})
}

func FuzzOption(f *testing.F) {
	for _, option := range []string{"verbosity 0", "dry-run true", "cas refs/heads/a:" + someID, `cas "refs/heads/\303\251:"`, `push-option "a\"b"`, "pushcert true", "depth", `push-option "`} {
		f.Add(option)
	}
	f.Fuzz(func(t *testing.T, option string) {
		var o options
		answer := o.set(option)
		if answer != "ok" && (answer != "unsupported" || fmt.Sprint(o) != fmt.Sprint(options{})) {
			t.Fatalf("%q was answered with %q, and set %+v", option, answer, o)
		}
		if o.set("push-option " + strconv.Quote(option)); string(o.pushOptions[len(o.pushOptions)-1]) != option {
			t.Fatalf("%q came back as %q", option, o.pushOptions)
		}
	})
}

func FuzzParseUpdate(f *testing.F) {
	for _, line := range []string{"push HEAD:refs/heads/a", "push +:/fix: it:refs/heads/a", "push :refs/heads/a", "push a", "list"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		source, update, err := new(helper).parseUpdate(line)
		if err != nil {
			return
		}
		force := map[bool]string{true: "+"}[update.GetForce()]
		if again := fmt.Sprintf("push %s%s:%s", force, source, update.GetRef()); again != line || bytes.ContainsRune(update.GetRef(), ':') {
			t.Fatalf("%q was read as %q, to %q", line, again, update.GetRef())
		}
	})
}

func FuzzReasonForGit(f *testing.F) {
	for _, text := range []string{"DENIED a\nok refs/heads/main", `"quoted" \n`, "\x1b[2J\r", strings.Repeat("é", maxSummaryBytes)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := (&helper{stderr: io.Discard}).summarize(text)
		if strings.ContainsAny(line, "\x00\n\r\x1b") || len(line) > maxSummaryBytes || !utf8.ValidString(line) {
			t.Fatalf("%q is not one short, safe line", line)
		}
		if read, err := strconv.Unquote(quoteForGit(line)); err != nil || read != line {
			t.Fatalf("git would read %q as %q: %v", line, read, err)
		}
	})
}
