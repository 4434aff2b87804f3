// Package diffview divides an approver's diff into files and numbered lines, and
// finds their syntax colours. It drops nothing: the lines, joined, are the text.
package diffview

import (
	"regexp"
	"strconv"
	"strings"
)

// Kind is what a line is.
type Kind int

// The kinds. A Note is anything but a hunk's header or a line of a file.
const (
	Note Kind = iota
	Hunk
	Context
	Added
	Removed
)

// File is one file's part of a diff. Text before the first header is a File with no names.
type File struct {
	From, To       string
	Added, Removed int
	Lines          []Line
	// Rest is the text after Lines, which was past the limit on lines.
	Rest string
}

// Line is one line of a diff.
type Line struct {
	Kind Kind
	// Text has any sign, and no line feed.
	Text string
	// Old and New are its numbers, or 0 where it is absent.
	Old, New int
	// Spans cover the start of the text after the sign.
	Spans []Span
}

const (
	// header cannot come from a file's content, every line of which has a sign.
	header = "diff --git "
	// A name is quoted unless it has no space or quote.
	namePattern = `("(?:[^"\\]|\\.)*"|[^ "]+)`
)

var (
	headerLine = regexp.MustCompile(`^` + header + namePattern + ` ` + namePattern + `$`)
	hunkLine   = regexp.MustCompile(`^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@`)
)

// Parse returns a diff's files. Only the first maxLines lines become Lines.
func Parse(text string, maxLines int) (files []*File) {
	var file *File
	var inHunk bool
	var nextOld, nextNew, offset int
	for raw := range strings.Lines(text) {
		line := Line{Text: strings.TrimSuffix(raw, "\n")}
		if strings.HasPrefix(raw, header) || file == nil {
			file, inHunk = newFile(line.Text), false
			files = append(files, file)
		}
		switch {
		case raw[0] == '@':
			if m := hunkLine.FindStringSubmatch(raw); m != nil {
				line.Kind, inHunk = Hunk, true
				nextOld, _ = strconv.Atoi(m[1])
				nextNew, _ = strconv.Atoi(m[2])
			}
		case !inHunk:
		case raw[0] == ' ':
			line.Kind, line.Old, line.New = Context, nextOld, nextNew
			nextOld, nextNew = nextOld+1, nextNew+1
		case raw[0] == '+':
			line.Kind, line.New = Added, nextNew
			nextNew, file.Added = nextNew+1, file.Added+1
		case raw[0] == '-':
			line.Kind, line.Old = Removed, nextOld
			nextOld, file.Removed = nextOld+1, file.Removed+1
		}
		if maxLines > 0 {
			file.Lines, maxLines = append(file.Lines, line), maxLines-1
		} else {
			file.Rest = text[offset-len(file.Rest) : offset+len(raw)]
		}
		offset += len(raw)
	}
	return files
}

func newFile(first string) *File {
	m := headerLine.FindStringSubmatch(first)
	if m == nil {
		return &File{}
	}
	return &File{From: strings.TrimPrefix(unquote(m[1]), "a/"), To: strings.TrimPrefix(unquote(m[2]), "b/")}
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}
