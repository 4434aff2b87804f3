# A repoward policy with every key. Only version, principals and repos.allow are
# required; other values are the defaults unless marked as an example.
# Reference: docs/policy.md. Check it with: repowardctl policy check --policy FILE
version: 1
mode: live                  # dry_run makes every write a preview
single_user: false          # true lets one OS user be agent and operator, which is no boundary

principals:                 # example: the OS users that agents run as
  dev-agent:
    user: 61001             # a name, a uid, or "%group", whose members each have labels of their own
    role: contributor       # reader, contributor, maintainer or one of the roles below
    scope: user             # or workspace: labels for each git work tree; needs single_user
  ci-bot:
    user: 61002
    role: triager
    runs: true              # every call needs the token of a live run
  hosted:                   # GitHub Actions jobs on other machines, through the gateway
    role: contributor
    actions:
      repos: [acme/web]
      workflows: [".github/workflows/agent.yml@refs/heads/main"]
operators: [61000]          # example: names, uids or "%group" that may use the admin socket, beside root
launchers: []               # the same, but only to start and end runs
auditors: []                # the same, but only to read the log

approvers:                  # example: people who decide on the gateway's page, with no OS account
  maya:
    repos: ["acme/*"]       # without this key: all
gateway:
  users: [61003]            # example: the gateway's OS user
  url: https://repoward.example.com  # example; without it the gateway is off
  actions_issuer: https://token.actions.githubusercontent.com

roles:                      # example
  triager:
    inherits: reader
    tools: [github_comment, github_label_issue]
    require_approval: []
    repos: [acme/web]       # narrows the lists below
    trusted_only: false     # true withholds outsiders' text from every read
    unattended:             # what a run may write on its trigger thread without approval
      threads: 0            # and on this many other threads that it has read
      comments: 1
      reviews: 0
      labels: [bug, question]
      link_hosts: []
      deny_patterns: []
    paths: {}               # these three take the keys of the sections below, for this role
    pull_requests: {}
    limits: {max_writes: 5}

repos:                      # owner/name, with * in the name; deny wins
  allow: [acme/web, "acme/docs-*"]  # example
  read_only: []             # the owner may be *, for public repositories only
  deny: []
  git: []                   # those that git may reach; a clone is not redacted or filtered by path

branches:
  agent_prefix: agent/      # or a list
  protected: [main, master, "release/*"]

paths:                      # as in .gitignore, ignoring case
  deny_read: []             # adds to .env, .env.*, *.pem, *.key and id_rsa*
  deny_write: []            # adds to unreadable paths, .github/, other CI settings, CODEOWNERS, agents' own settings and more
  allow_read: []            # exceptions to the built-in lists only
  allow_write: []

pull_requests:
  force_draft: true
  allowed_bases: []         # empty: the default branch
  allow_merge: false

flow:
  trusted_associations: [OWNER, MEMBER, COLLABORATOR]
  trusted_users: []
  on_untrusted: require_approval  # or deny
  outsiders: withhold       # or show: what lists and threads do with outsiders' items
  own_ci: continue          # or hold: what follows reading a repository's own CI output
  trust_logs: false
  single_repo: false
  share: []                 # groups of non-public repositories with one audience, such as [["acme/*"]]
  window: 0s                # 0s: labels never expire

approvals:
  ttl: 24h
  max_pending: 20
  github_review:
    enabled: false
    min_permission: write   # or maintain, admin
  notify:
    webhook_url_file: ""    # such as /etc/repoward/webhook-url, which holds a Slack-compatible webhook's URL

limits:
  max_writes: 25            # per run; outside runs, per rolling hour
  max_files: 50
  max_commit_bytes: 200000
  max_push_bytes: 50000000
  max_push_commits: 250
  max_push_files: 3000
  max_git_cache_bytes: 10000000000
  max_text_chars: 20000
  max_file_bytes: 1000000
  max_result_bytes: 30000
  max_log_bytes: 500000000  # per principal and day
  idempotency_window: 10m

rate_limits:                # per principal and tool; a tool's name may be a key
  default:
    per_minute: 120

content:
  extra_secret_patterns: [] # regular expressions in single quotes, such as 'ACME-\d{8}'

receipts:
  enabled: false

github:
  api_url: https://api.github.com/  # or https://api.NAME.ghe.com/, https://HOST/api/v3/
  log_hosts: []             # further hosts that job logs may come from

github_auth:
  mode: token               # or app, with the two ids
  client_id: ""
  installation_id: 0
