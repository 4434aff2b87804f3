version: 1
principals:
  agent: {user: 41001, role: maintainer}
  other: {user: 41002, role: maintainer}
  ci: {user: 41003, role: answerer, runs: true}
  pusher: {user: 41004, role: maintainer}
  misled: {user: 41005, role: maintainer}
  followed: {user: 41006, role: maintainer}
approvers: {maya: {}}
roles:
  answerer: {inherits: contributor, unattended: {comments: 2}}
repos: {allow: ["acme/*"], git: ["acme/*"]}
receipts: {enabled: true}
