package gitwire

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// Ref is one line of the reply to ListRefs.
type Ref struct {
	// Name is in full, such as refs/heads/main. It may be anyone's words.
	Name string
	// ID is zero for the HEAD of an empty repository, and Peeled is set for an annotated tag.
	ID, Peeled name.SHA
	// Target is set for a symbolic ref.
	Target string
}

// The prefixes of branches' and tags' full names.
const (
	Branches = "refs/heads/"
	Tags     = "refs/tags/"
)

// Branch returns the branch that the ref is, or zero if it is none or cannot be named.
func (r Ref) Branch() name.Branch {
	if branch, err := name.ParseBranch(r.Name); err == nil && Branches+branch.String() == r.Name {
		return branch
	}
	return name.Branch{}
}

// IDs returns the objects that refs point to.
func IDs(refs []Ref) []name.SHA {
	ids := make([]name.SHA, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	return ids
}

// ReadRefs reads the reply to ListRefs.
func ReadRefs(r io.Reader) (refs []Ref, err error) {
	for {
		packet, err := readReply(r)
		if err != nil || packet.Is(Flush) {
			return refs, err
		}
		var ref Ref
		fields := strings.Split(packet.Text(), " ")
		if ref.ID, err = name.ParseSHA(fields[0]); err != nil || len(fields) < 2 || !isRefName(fields[1]) || len(packet.Text()) >= MaxData {
			return nil, fmt.Errorf("%.80q is not a ref", packet.Text())
		}
		ref.Name = fields[1]
		for _, field := range fields[2:] {
			switch key, value, _ := strings.Cut(field, ":"); key {
			case "symref-target":
				ref.Target = value
			case "peeled":
				if ref.Peeled, err = name.ParseSHA(value); err != nil {
					return nil, err
				}
			}
		}
		refs = append(refs, ref)
	}
}

// isRefName refuses what git allows in no name, and what would end the name's line in a listing.
func isRefName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}

// EncodeRefs returns the reply to ListRefs.
func EncodeRefs(refs []Ref) (b []byte) {
	for _, ref := range refs {
		line := ref.ID.String() + " " + ref.Name
		if ref.ID.IsZero() {
			line = "unborn" + line
		}
		if ref.Target != "" {
			line += " symref-target:" + ref.Target
		}
		if !ref.Peeled.IsZero() {
			line += " peeled:" + ref.Peeled.String()
		}
		b = AppendLine(b, line)
	}
	return append(b, Flush...)
}

// The bands of a pack's section.
const (
	bandData  = 1
	bandError = 3
)

// CopyPack writes the pack from the reply to a Fetch that said "done".
func CopyPack(w io.Writer, reply io.Reader) error {
	for inPack := false; ; {
		packet, err := readReply(reply)
		if err != nil {
			return err
		}
		switch data := packet.Data(); {
		case packet.Is(Flush) && inPack:
			return nil
		case !inPack:
			inPack = packet.Text() == "packfile"
		case len(data) > 0 && data[0] == bandError:
			return RemoteError(strings.TrimSpace(string(data[1:min(len(data), 1000)])))
		case len(data) > 0 && data[0] == bandData:
			if _, err := w.Write(data[1:]); err != nil {
				return err
			}
		}
	}
}

// WithPrefixes removes from refs those that a ListRefs with these prefixes does not ask for.
func WithPrefixes(refs []Ref, prefixes []string) []Ref {
	wanted := map[string]bool{"": len(prefixes) == 0}
	for _, prefix := range prefixes {
		wanted[prefix] = true
	}
	return slices.DeleteFunc(refs, func(ref Ref) bool {
		for end := range len(ref.Name) + 1 {
			if wanted[ref.Name[:end]] {
				return false
			}
		}
		return true
	})
}
