package tools

import (
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/inspect"
)

// MaxLines is the most lines in any result. Some clients drop all after the 2,000th.
const MaxLines = 1890

// FirstLines returns text up to its nth line break.
func FirstLines(text string, n int) string {
	end := 0
	for line := range strings.Lines(text) {
		if n--; n < 0 {
			break
		}
		end += len(line)
	}
	return text[:end]
}

// extent is the size of a text, or the room for one. It counts line breaks.
type extent struct{ bytes, lines int }

func extentOf(text string) extent { return extent{len(text), strings.Count(text, "\n")} }

func (e extent) plus(o extent) extent { return extent{e.bytes + o.bytes, e.lines + o.lines} }

func (e extent) less(o extent) extent { return extent{e.bytes - o.bytes, e.lines - o.lines} }

func (e extent) holds(o extent) bool { return o.bytes <= e.bytes && o.lines <= e.lines }

// fill writes the text from start on, within room, and returns where it stopped.
func (p *Page) fill(items []Item, start int, room extent) (end int) {
	frame := content.NewFrame()
	frameSize := extentOf(frame.Open() + frame.Close() + "\n\n")
	free, scrap := room, extent{room.bytes / 4, room.lines / 4}
	var body strings.Builder
	defer func() { p.body = body.String() }()
	for _, item := range items {
		var size, frames extent
		for _, s := range item.spans {
			if size = size.plus(extentOf(s.text)); s.kind != ownWords {
				frames = frames.plus(frameSize)
			}
		}
		if end+size.bytes <= start && start > 0 {
			end += size.bytes
			continue
		}
		// An item is split only if no page could hold it, and not for the sake of a scrap.
		if whole := size.plus(frames); body.Len() > 0 && !free.holds(whole) && (room.holds(whole) || !free.holds(scrap)) {
			return end
		}
		p.Origins, p.Texts = append(p.Origins, item.Origin), append(p.Texts, []string{item.streams})
		for _, s := range item.spans {
			skipped := min(max(start-end, 0), len(s.text))
			rest := s.text[skipped:]
			part := fit(rest, free.less(frameSize))
			written := part
			switch {
			case part == "" || s.kind == ownWords:
			case s.kind == oneName:
				written = frame.Open() + part + frame.Close()
			default:
				written = frame.Open() + "\n" + part + frame.Close() + "\n"
			}
			if texts := &p.Texts[len(p.Texts)-1]; s.kind != ownWords {
				*texts = append(*texts, part)
			}
			body.WriteString(written)
			free = free.less(extentOf(written))
			if end += skipped + len(part); part != rest {
				return end
			}
		}
	}
	return end
}

// fit returns the start of text that fits in room, ending at a line break if one is near.
func fit(text string, room extent) string {
	part := FirstLines(inspect.Clip(text, max(room.bytes, 0)), room.lines)
	if i := strings.LastIndexByte(part, '\n'); len(part) < len(text) && i >= len(part)/2 {
		return part[:i+1]
	}
	return part
}
