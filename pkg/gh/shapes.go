package gh

import (
	"cmp"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/result"
)

// gh's JSON for the parts that several commands share.

// stamp is a time, or null.
func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func stampText(t time.Time) string {
	text, _ := stamp(t).(string)
	return text
}

func elapsed(from, to time.Time) string {
	if from.IsZero() || to.Before(from) {
		return "0"
	}
	return to.Sub(from).Round(time.Second).String()
}

func bareLogin(u result.User) string { return strings.TrimSuffix(u.Login, "[bot]") }

// authorLogin is how gh names the author of an issue or pull request.
func authorLogin(u result.User) string {
	if u.IsBot {
		return "app/" + bareLogin(u)
	}
	return u.Login
}

// Ids and profile names of accounts are not read. They are empty, as gh leaves what it lacks.
func authorJSON(u result.User) object {
	return object{"id": "", "is_bot": u.IsBot, "login": authorLogin(u), "name": ""}
}

func userJSON(u result.User) object { return object{"id": "", "login": u.Login, "name": ""} }

func labelJSON(l result.Label) object {
	return object{"id": l.NodeID, "name": l.Name, "description": l.Description, "color": l.Color}
}

func milestoneJSON(m *result.Milestone) any {
	if m == nil {
		return nil
	}
	return object{"number": m.Number, "title": m.Title, "description": m.Description, "dueOn": stamp(m.DueOn)}
}

func postJSON(p result.Post) object {
	return object{"id": p.NodeID, "author": object{"login": bareLogin(p.Author)}, "authorAssociation": strings.ToUpper(p.Association), "body": p.Body}
}

func commentJSON(item result.Item) object {
	c := orZero(item.Comment)
	shape := postJSON(c.Post)
	shape["createdAt"], shape["url"], shape["includesCreatedEdit"] = stamp(c.CreatedAt), c.URL, c.UpdatedAt.After(c.CreatedAt)
	return marked(shape, item.Withheld)
}

func reviewJSON(item result.Item) object {
	r := orZero(item.Review)
	shape := postJSON(r.Post)
	shape["submittedAt"], shape["state"], shape["commit"] = stamp(r.CreatedAt), strings.ToUpper(r.State), object{"oid": r.Commit}
	return marked(shape, item.Withheld)
}

var topicFields = fields[result.Topic]{
	"assignees": func(t result.Topic) any { return each(t.Assignees, userJSON) },
	"author":    func(t result.Topic) any { return authorJSON(t.Author) },
	"body":      func(t result.Topic) any { return t.Body },
	"closed":    func(t result.Topic) any { return t.State == "closed" || t.State == "merged" },
	"closedAt":  func(t result.Topic) any { return stamp(t.ClosedAt) },
	"createdAt": func(t result.Topic) any { return stamp(t.CreatedAt) },
	"id":        func(t result.Topic) any { return t.NodeID },
	"labels":    func(t result.Topic) any { return each(t.Labels, labelJSON) },
	"milestone": func(t result.Topic) any { return milestoneJSON(t.Milestone) },
	"number":    func(t result.Topic) any { return t.Number },
	"state":     func(t result.Topic) any { return strings.ToUpper(t.State) },
	"title":     func(t result.Topic) any { return t.Title },
	"updatedAt": func(t result.Topic) any { return stamp(t.UpdatedAt) },
	"url":       func(t result.Topic) any { return t.URL },
}

// withTopicFields adds those that issues and pull requests have in common.
func withTopicFields[T any](topic func(T) result.Topic, own fields[T]) fields[T] {
	for name, get := range topicFields {
		if own[name] == nil {
			own[name] = func(item T) any { return get(topic(item)) }
		}
	}
	return own
}

func labelNames(labels []result.Label) string {
	return strings.Join(each(labels, func(l result.Label) string { return l.Name }), ", ")
}

func logins(users []result.User) string {
	return strings.Join(each(users, func(u result.User) string { return u.Login }), ", ")
}

// printPosts prints comments and reviews as gh does for a pipe.
func (s *session) printPosts(items []result.Item) {
	for _, item := range items {
		post, state := orZero(item.Comment).Post, "none"
		if item.Review != nil {
			post, state = item.Review.Post, strings.ReplaceAll(item.Review.State, "_", " ")
		}
		if item.Withheld {
			s.out.line(withheldText + "\n--")
			continue
		}
		s.out.row("author:", cmp.Or(bareLogin(post.Author), "ghost"))
		s.out.row("association:", post.Association)
		s.out.row("edited:", post.UpdatedAt.After(post.CreatedAt))
		s.out.row("status:", state)
		s.out.line("--\n" + post.Body + "\n--")
	}
}
