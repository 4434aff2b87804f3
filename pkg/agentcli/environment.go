package agentcli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/githelper"
)

// defaultPath stands in for a PATH that is not set.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

type variable struct{ name, value string }

// gitEnvironment returns the variables that send git's URLs on a host to the helper.
func gitEnvironment(ctx context.Context, hostURL string) ([]variable, error) {
	host, err := parseHost(hostURL)
	if err != nil {
		return nil, err
	}
	if os.Getenv("PATH") == "" {
		if err := os.Setenv("PATH", defaultPath); err != nil {
			return nil, err
		}
	}
	// This also has git check GIT_CONFIG_COUNT and its variables.
	config, err := readConfig(ctx)
	if err != nil {
		return nil, err
	}
	folder, err := privateFolder()
	if err != nil {
		return nil, err
	}
	bin, err := linkPrograms(folder)
	if err != nil {
		return nil, err
	}
	// Of two rewrites with the same prefix, git takes the first that it read. It reads
	// the system's file first, so ours takes that place, and includes the real one.
	first := append(host.overrides(config.settings), host.lfsSettings()...)
	if config.systemFile != "" {
		first = append(first, setting{"include.path", config.systemFile})
	}
	file, err := storeConfig(folder, formatConfig(first))
	if err != nil {
		return nil, err
	}
	variables := []variable{
		{"PATH", putFirst(bin, os.Getenv("PATH"))},
		{"GIT_CONFIG_SYSTEM", file},
		{"GIT_CONFIG_NOSYSTEM", "0"},
		{"GIT_LFS_SKIP_SMUDGE", "1"},
		{api.WorkspaceVariable, api.FindWorkspace(ctx).Variable()},
	}
	if allowed, set := os.LookupEnv("GIT_ALLOW_PROTOCOL"); set {
		variables = append(variables, variable{"GIT_ALLOW_PROTOCOL", putFirst(githelper.Protocol, allowed)})
	}
	// These must be read last. The rewrites are repeated for a program that turns the system's file off.
	return append(variables, configVariables(append(host.rewrites(insteadOf),
		setting{"protocol." + githelper.Protocol + ".allow", "always"}, // for submodules
		setting{"protocol.version", "2"},
	))...), nil
}

// putFirst moves or adds an item to the front of a list with colons.
func putFirst(item, list string) string {
	others := slices.DeleteFunc(filepath.SplitList(list), func(other string) bool { return other == item })
	return strings.Join(append([]string{item}, others...), ":")
}

// configVariables adds settings to those under GIT_CONFIG_COUNT, in place of an outer repoward's.
func configVariables(ours []setting) (variables []variable) {
	names := func(i int) (key, value string) {
		return fmt.Sprint("GIT_CONFIG_KEY_", i), fmt.Sprint("GIT_CONFIG_VALUE_", i)
	}
	count := 0
	add := func(s setting) {
		key, value := names(count)
		// What stays in its place is not printed, since it may be a secret.
		if os.Getenv(key) != s.key || os.Getenv(value) != s.value || slices.Contains(ours, s) {
			variables = append(variables, variable{key, s.key}, variable{value, s.value})
		}
		count++
	}
	inherited, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range inherited {
		key, value := names(i)
		if s := (setting{os.Getenv(key), os.Getenv(value)}); !s.rewritesToHelper() && !slices.Contains(ours, s) {
			add(s)
		}
	}
	for _, s := range ours {
		add(s)
	}
	return append(variables, variable{"GIT_CONFIG_COUNT", strconv.Itoa(count)})
}
