package policy

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func readRepoFile(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", file))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// documentDefaults maps every key of the file to its default as text.
func documentDefaults() map[string]string {
	defaults := map[string]string{}
	var walk func(v reflect.Value, at keyPath)
	walk = func(v reflect.Value, at keyPath) {
		switch v.Kind() {
		case reflect.Struct:
			if t := v.Type(); strings.HasPrefix(string(at), "roles.") && (t == reflect.TypeFor[pathsDoc]() || t == reflect.TypeFor[limitsDoc]() || t == reflect.TypeFor[pullRequestsDoc]()) {
				defaults[string(at)] = "" // its keys are the top level's
				return
			}
			for field, value := range v.Fields() {
				walk(value, at.key(field.Tag.Get("json")))
			}
		case reflect.Map:
			walk(reflect.Zero(v.Type().Elem()), at.key("NAME"))
		case reflect.Pointer:
			walk(reflect.Zero(v.Type().Elem()), at)
		default:
			defaults[string(at)] = strings.ReplaceAll(fmt.Sprint(v), " ", ", ")
		}
	}
	walk(reflect.ValueOf(defaultDocument()), "")
	for key := range defaults { // these are not in the document
		for section, values := range map[string]reflect.Value{"limits.": reflect.ValueOf(defaultLimits), "pull_requests.": reflect.ValueOf(defaultPullRequests)} {
			if name, in := strings.CutPrefix(key, section); in {
				value := values.FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, strings.ReplaceAll(name, "_", "")) })
				defaults[key] = strings.Replace(fmt.Sprint(value), "m0s", "m", 1)
			}
		}
	}
	defaults["branches.agent_prefix"] = strings.Trim(defaults["branches.agent_prefix"], "[]")
	defaults["flow.own_ci"] = string(OwnCIContinues)
	defaults["rate_limits.NAME.per_minute"] = fmt.Sprint(defaultPerMinute)
	return defaults
}

func TestExampleShowsEveryKeyAndDefault(t *testing.T) {
	text := readRepoFile(t, "policy.example.yaml")
	example, smallest := loadText(t, text), loadText(t, smallestPolicy)
	example.Hash, example.Principals = smallest.Hash, smallest.Principals
	example.Operators, example.Repos.Allow = smallest.Operators, smallest.Repos.Allow
	example.Approvers, example.Gateway.Users, example.Gateway.URL, example.byRole, smallest.byRole = smallest.Approvers, Accounts{}, "", nil, nil
	wantLoaded(t, example, smallest)

	var tree map[string]any
	if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	var shows func(node any, key []string) bool
	shows = func(node any, key []string) bool {
		if len(key) == 0 {
			return true
		}
		children, _ := node.(map[string]any)
		for name, child := range children {
			if (key[0] == name || key[0] == "NAME") && shows(child, key[1:]) {
				return true
			}
		}
		return false
	}
	for key := range documentDefaults() {
		if !shows(tree, strings.Split(key, ".")) {
			t.Errorf("policy.example.yaml lacks %s", key)
		}
	}
}

func TestReferenceListsEveryKeyDefaultAndBuiltInPath(t *testing.T) {
	text, defaults := readRepoFile(t, "docs/policy.md"), documentDefaults()
	var keys []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (?:`([^`]+)`|required|none) \\|").FindAllStringSubmatch(text, -1) {
		key, documented := row[1], row[2]
		keys = append(keys, key)
		unset := documented == "" && slices.Contains([]string{"", "0", "[]"}, defaults[key])
		if !unset && documented != defaults[key] {
			t.Errorf("%s: documented as %q, but the default is %q", key, documented, defaults[key])
		}
	}
	slices.Sort(keys)
	wantLoaded(t, keys, slices.Sorted(maps.Keys(defaults)))

	_, lists, _ := strings.Cut(text, "### Built-in lists")
	blocks := strings.Split(lists, "```")
	denyRead, denyWrite := patternTexts(builtinDenyRead), patternTexts(builtinDenyWrite)
	wantLoaded(t, strings.Fields(blocks[1]), denyRead)
	wantLoaded(t, strings.Fields(blocks[3]), denyWrite)
}
