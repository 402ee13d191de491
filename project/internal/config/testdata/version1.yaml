# Every key of format version 1. Each later olmgraph must read this file, so add
# to it but change nothing.
version: 1
sources: [operators, "docker://example.com/widget-bundle:v2.0.0"]
output: catalog
format: json
pin: true
image: "example.com/{{.Package}}-bundle:v{{.Version}}"
bundleObjects: true
mode: semver-skippatch
bridges: false
channels:
  - name: "stable-{{.Major}}.{{.Minor}}"
defaultChannel: "stable-{{.Major}}.{{.Minor}}"
exclude: [operators/scratch]
packages:
  gadget:
  widget:
    image: "example.com/widget:{{.Version}}"
    bundleObjects: false
    mode: semver
    bridges: true
    channels:
      - {name: stable, versions: ">=1.0.0 <2.0.0"}
      - {name: candidate, prereleases: true}
    defaultChannel: stable
    exclude: [0.0.1]
    digests:
      1.0.0: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      widget.v1.0.1: example.com/mirror/widget:1.0.1
    promotions:
      lts: [1.0.1]
    withdrawn:
      - 1.1.0
      - {bundle: widget.old, version: 1.1.1, channels: [stable], reason: It loses data.}
    pruneBelow: 1.0.0
    deprecations:
      - {message: Use gadget.}
      - {channel: candidate, message: Use stable.}
      - {bundle: 1.0.0, message: Upgrade.}
rules:
  bundle-changed: error
  starting-csv-lost: "off"
ignore:
  - {rule: stranded, package: widget, channel: stable, bundle: widget.v1.0.0, reason: Never installed.}
probes:
  - group: example.com
    kind: Widget
    name: sample
    namespace: widget
    selector: tier=main
    package: widget
    path: status.phase
    ready: Ready
    failed: [Failed]
