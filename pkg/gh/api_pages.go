package gh

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/result"
)

// shape makes GitHub's REST JSON of an item.
type shape func(result.Item) object

func (f shape) all(items []result.Item) []object {
	return each(items, func(item result.Item) object { return marked(f(item), item.Withheld) })
}

// counted wraps a list as GitHub does. The count is of the items that are there.
func counted(key string, items []object) object { return object{"total_count": len(items), key: items} }

func (r *request) one(q query, f shape) (object, error) {
	found, err := r.read(r.repo, q)
	if err != nil || len(found.items) == 0 {
		return nil, cmp.Or(err, errors.New("repowardd's answer has no item"))
	}
	return f.all(found.items)[0], nil
}

// window returns which items page and per_page ask for. Under --paginate, end is zero.
func (r *request) window() (start, end int, err error) {
	page, err := strconv.Atoi(cmp.Or(r.text("page"), "1"))
	size, sizeErr := strconv.Atoi(cmp.Or(r.text("per_page"), "30"))
	if err != nil || sizeErr != nil || page < 1 || page > 10_000 || size < 1 {
		return 0, 0, errors.New("page must be from 1 to 10000, and per_page at least 1")
	} else if size = min(size, mostPerCall); r.paginate {
		return (page - 1) * size, 0, nil
	}
	return (page - 1) * size, page * size, nil
}

// cut returns the page that was asked for, and says so if more follow.
func (r *request) cut(items []object, more bool) ([]object, error) {
	start, end, err := r.window()
	if end > 0 && (more || len(items) > end) {
		items = items[:min(end, len(items))]
		r.say("There are more pages. Add --paginate, or ask for the next with page.")
	}
	return items[min(start, len(items)):], err
}

func (r *request) page(q query, f shape) (_ []object, err error) {
	if _, q.limit, err = r.window(); err != nil {
		return nil, err
	}
	found, err := r.read(r.repo, q)
	if err != nil {
		return nil, err
	}
	return r.cut(f.all(found.items), found.more)
}

// limited is page for a tool that takes a limit, so that nothing is read, and sets a label, past the page's end.
func (r *request) limited(tool string, args object, f shape) ([]object, error) {
	_, end, _ := r.window()
	args["limit"] = min(cmp.Or(end, mostPerCall), mostPerCall)
	return r.page(query{tool: tool, args: args}, f)
}

func (r *request) joined(q query, text func(result.Item) string) (rawText, error) {
	found, err := r.read(r.repo, q)
	if err := failIfWithheld(found, err); err != nil {
		return "", err
	}
	return rawText(strings.Join(each(found.items, text), "")), nil
}
