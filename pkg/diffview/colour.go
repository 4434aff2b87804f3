package diffview

import (
	"context"
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// maxColouredBytes bounds what a lexer is given at once.
const maxColouredBytes = 512 << 10

// Span gives the next Length bytes of a line a CSS class, or none.
type Span struct {
	Length int
	Class  string
}

type colouredLine struct {
	line  *Line
	spans []Span
}

// Colour sets the lines' Spans until ctx ends. A lexer cannot be interrupted
// within a token, and an agent chooses its input, so it runs on the side.
func Colour(ctx context.Context, files []*File) {
	found := make(chan colouredLine, 256)
	go func() {
		defer close(found)
		defer func() { _ = recover() }() // lexers report errors by panicking; the rest stays plain
		for _, file := range files {
			if ctx.Err() == nil {
				colourFile(ctx, file, found)
			}
		}
	}()
	for {
		select {
		case next, more := <-found:
			if !more {
				return
			}
			next.line.Spans = next.spans
		case <-ctx.Done():
			return
		}
	}
}

func colourFile(ctx context.Context, file *File, found chan<- colouredLine) {
	lexer := lexers.Match(path.Base(file.To))
	if lexer == nil {
		return
	}
	// Each side of each hunk is a text of its own.
	var before, after []*Line
	removes := false
	flush := func() {
		if removes {
			colourLines(ctx, lexer, before, found)
		}
		colourLines(ctx, lexer, after, found)
		before, after, removes = nil, nil, false
	}
	for i := range file.Lines {
		switch line := &file.Lines[i]; line.Kind {
		case Hunk:
			flush()
		case Context:
			before, after = append(before, line), append(after, line)
		case Added:
			after = append(after, line)
		case Removed:
			before, removes = append(before, line), true
		}
	}
	flush()
}

// colourLines takes only lengths from the lexer, and stops where its tokens differ from the text.
func colourLines(ctx context.Context, lexer chroma.Lexer, lines []*Line, found chan<- colouredLine) {
	var source strings.Builder
	for _, line := range lines {
		source.WriteString(line.Text[1:] + "\n")
	}
	rest := source.String()
	if rest == "" || len(rest) > maxColouredBytes || ctx.Err() != nil {
		return
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, rest)
	if err != nil {
		return
	}
	var spans []Span
	for token := next(); token != chroma.EOF && ctx.Err() == nil; token = next() {
		var same bool
		if rest, same = strings.CutPrefix(rest, token.Value); !same {
			return
		}
		for part := range strings.Lines(token.Value) {
			part, endsLine := strings.CutSuffix(part, "\n")
			if class, last := classOf(token.Type), len(spans)-1; last >= 0 && spans[last].Class == class {
				spans[last].Length += len(part)
			} else if part != "" {
				spans = append(spans, Span{len(part), class})
			}
			if endsLine {
				select {
				case found <- colouredLine{lines[0], spans}:
				case <-ctx.Done():
					return
				}
				lines, spans = lines[1:], nil
			}
		}
	}
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t.InSubCategory(chroma.CommentPreproc), t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "k"
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber):
		return "n"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameBuiltin, t == chroma.NameAttribute:
		return "f"
	}
	return ""
}
