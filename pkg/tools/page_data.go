package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/result"
)

const (
	// maxDataBytes ends a page of data. A larger item gets a page to itself.
	maxDataBytes = 4 << 20
	// maxItemBytes keeps that page within what a client accepts.
	maxItemBytes = 48 << 20
)

// DataPage returns the report's values, cleaned as its text would be. It ends only between items.
func (r *Report) DataPage(ctx context.Context, layout Layout) (*Page, error) {
	if r.forData != nil {
		r.forData(ctx)
	}
	items := slices.DeleteFunc(slices.Clone(r.Items), func(item *Item) bool { return len(item.values) == 0 })
	cleaners, stretches := make([]valueCleaner, len(items)), make([]stretch, len(items))
	for i, item := range items {
		cleaners[i].cleanItem(item, layout.Scanner)
		stretches[i] = stretch{item.at, string(encodeData(item.values))}
	}
	if err := r.checkCursor(layout.Cursor, stretches); err != nil {
		return nil, err
	}
	page := &Page{data: &result.Page{Items: []result.Item{}, Partial: r.partial}}
	start, end := layout.Cursor.offset, 0
	if r.status != nil && start == 0 {
		page.data.Items = append(page.data.Items, result.Item{Kind: result.KindStatus, Status: r.status})
	}
	var all tally
	var ofRepo []string
	for i, item := range items {
		size, cleaner := len(stretches[i].text), cleaners[i]
		if end > start && end+size-start > maxDataBytes {
			break
		} else if end += size; end <= start {
			continue
		} else if size > maxItemBytes {
			return nil, invalid("One item has %d bytes, more than a result can carry. Ask for a part of it.", size)
		}
		if page.data.Items = append(page.data.Items, item.values...); !item.withheld {
			page.Origins, page.Texts = append(page.Origins, item.Origin), append(page.Texts, cleaner.texts)
		}
		all, ofRepo = tally{all.hidden + cleaner.hidden, all.secrets + cleaner.secrets + item.secrets}, append(ofRepo, cleaner.ofRepo...)
	}
	if len(ofRepo) > 0 {
		page.Origins, page.Texts = append(page.Origins, fromRepo("labels and milestones")), append(page.Texts, ofRepo)
	}
	title, notes := r.heading(layout)
	page.header = strings.TrimSuffix(title+"\n"+notes, "\n")
	page.Next, page.data.Cleaned = r.cursorAt(end, layout.Cursor, stretches), slices.Concat(all.notes(), r.cleaned)
	return page, nil
}

// Data returns the page as JSON, or nil if it is text.
func (p *Page) Data(notice string) []byte {
	if p.data == nil {
		return nil
	}
	p.data.Notice = notice
	return encodeData(p.data)
}

func encodeData[T any](v T) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // which could make a file six times its size
	if err := encoder.Encode(v); err != nil {
		panic(err) // package result has only strings, numbers and times that were read from JSON
	}
	return encoded.Bytes()
}

// kindOfValue names the field that is set.
func kindOfValue(value result.Item) result.Kind {
	for field, v := range reflect.ValueOf(value).Fields() {
		if v.Kind() == reflect.Pointer && !v.IsNil() {
			return result.Kind(strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"))
		}
	}
	return value.Kind
}

// valueCleaner cleans every string in one item's values, so that no field can be forgotten.
type valueCleaner struct {
	tally
	scanner *content.Scanner
	// texts has what a page of text has for the item, and then any of people's text that only the values have.
	texts []string
	// ofRepo has such text from labels and milestones, which the item's author did not write.
	ofRepo []string
}

func (c *valueCleaner) cleanItem(item *Item, scanner *content.Scanner) {
	c.scanner, c.texts = scanner, []string{item.streams}
	for _, s := range item.spans {
		if s.kind != ownWords {
			c.texts = append(c.texts, new(tally).clean(s, scanner))
		}
	}
	for i := range item.values {
		c.walk(reflect.ValueOf(&item.values[i]), "", &c.texts)
		item.values[i].Kind = kindOfValue(item.values[i])
	}
}

// taggedKinds maps the text tags of package result. Any other string is cleaned as a name.
var taggedKinds = map[string]spanKind{"markdown": markdown, "plain": plain, "code": redacted, "patch": redacted}

func (c *valueCleaner) walk(v reflect.Value, tag string, extra *[]string) {
	switch v.Kind() {
	case reflect.Pointer:
		c.walk(v.Elem(), tag, extra)
	case reflect.Slice:
		for i := range v.Len() {
			c.walk(v.Index(i), tag, extra)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[result.Label]() || v.Type() == reflect.TypeFor[result.Milestone]() {
			extra = &c.ofRepo
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				c.walk(value, field.Tag.Get("text"), extra)
			}
		}
	case reflect.String:
		if v.Len() == 0 {
			return
		}
		text := c.clean(span{kind: cmp.Or(taggedKinds[tag], oneName), text: v.String()}, c.scanner)
		if v.SetString(text); tag == "patch" { // its header only repeats the paths
			_, text, _ = strings.Cut(strings.TrimSuffix(text, "\n"), "\n@@")
		}
		if tag != "" && !slices.ContainsFunc(c.texts, func(known string) bool { return strings.Contains(known, text) }) {
			*extra = append(*extra, text)
		}
	default:
	}
}
