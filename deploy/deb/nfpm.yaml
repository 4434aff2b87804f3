# deploy/build-deb sets the variables, and runs nfpm at the repository's root.
name: repoward
arch: ${ARCH}
version: ${VERSION}
section: admin
priority: optional
maintainer: The repoward authors
license: MIT
description: |
  Guard between AI agents and GitHub
  repoward holds the GitHub credential, remembers what each agent has read, and
  decides every write from that, so that a stranger's issue cannot cause a leak.
depends:
  - ca-certificates
  - libc6 (>= ${GLIBC})
  # For credentials in /etc/credstore.
  - systemd (>= 252)
recommends:
  # For clones and pushes. The MCP tools work without it.
  - git (>= 1:2.38)
umask: 0o022
scripts:
  postinstall: deploy/deb/postinst
  preremove: deploy/deb/prerm
  postremove: deploy/deb/postrm
contents:
  - {src: "${STAGE}/bin/*", dst: /usr/bin/, expand: true, file_info: {mode: 0755}}
  - {src: "${STAGE}/bash", dst: /usr/share/bash-completion/completions/repowardctl, expand: true, file_info: &text {mode: 0644}}
  - {src: "${STAGE}/zsh", dst: /usr/share/zsh/vendor-completions/_repowardctl, expand: true, file_info: *text}
  - {src: "${STAGE}/fish", dst: /usr/share/fish/vendor_completions.d/repowardctl.fish, expand: true, file_info: *text}
  - {src: deploy/systemd/repowardd*, dst: /usr/lib/systemd/system/, file_info: *text}
  - {src: deploy/systemd/repoward-gateway.*, dst: /usr/lib/systemd/system/, file_info: *text}
  - {src: deploy/systemd/repoward.sysusers, dst: /usr/lib/sysusers.d/repoward.conf, file_info: *text}
  - {src: CHANGELOG.md, dst: /usr/share/doc/repoward/CHANGELOG.md, file_info: *text}
  - {src: docs/*.md, dst: /usr/share/doc/repoward/docs/, file_info: *text}
  - {src: policy.example.yaml, dst: /usr/share/doc/repoward/policy.example.yaml, file_info: *text}
  - {src: LICENSE, dst: /usr/share/doc/repoward/copyright, file_info: *text}
