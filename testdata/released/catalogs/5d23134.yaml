---
defaultChannel: stable-1.1
description: Keeps widgets at the size they ask for.
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA4IDgiPjxjaXJjbGUgY3g9IjQiIGN5PSI0IiByPSIzIiBmaWxsPSJ0ZWFsIi8+PC9zdmc+
  mediatype: image/svg+xml
name: widget
properties:
- type: olmgraph.given
  value:
    channels:
    - fast
    - stable-1.1
    name: widget.v1.2.0
    replaces: widget.v1.1.1
    skipRange: '>=1.1.0 <1.2.0'
    skips:
    - widget.v1.1.2
- type: olmgraph.withdrawn
  value:
    channels:
    - stable-1.1
    name: widget.v1.1.0
    reason: It loses data.
    version: 1.1.0
- type: olmgraph.pruned
  value:
    below: 1.0.1
schema: olm.package
---
entries:
- name: widget.v1.2.0
  replaces: widget.v1.1.1
  skipRange: '>=1.1.0 <1.2.0'
  skips:
  - widget.v1.1.2
name: fast
package: widget
schema: olm.channel
---
entries:
- name: widget.v1.1.1
  skipRange: '>=1.0.0 <1.1.1'
  skips:
  - widget.v1.1.0
name: lts
package: widget
schema: olm.channel
---
entries:
- name: widget.v1.0.1
  skips:
  - widget.v1.0.0
name: stable-1.0
package: widget
schema: olm.channel
---
entries:
- name: widget.v1.1.1
  skipRange: '>=1.0.0 <1.1.0'
  skips:
  - widget.v1.1.0
- name: widget.v1.2.0
  replaces: widget.v1.1.1
  skipRange: '>=1.1.0 <1.2.0'
  skips:
  - widget.v1.1.2
name: stable-1.1
package: widget
schema: olm.channel
---
image: example.com/widget-bundle:v1.0.1
name: widget.v1.0.1
package: widget
properties:
- type: olm.gvk
  value:
    group: example.com
    kind: Widget
    version: v1
- type: olm.package
  value:
    packageName: widget
    version: 1.0.1
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: '[{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"sample"},"spec":{"size":1}}]'
      capabilities: Seamless Upgrades
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: A widget of some size.
        displayName: Widget
        kind: Widget
        name: widgets.example.com
        version: v1
    description: Keeps widgets at the size they ask for.
    displayName: Widget
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    minKubeVersion: 1.25.0
    provider:
      name: Example
relatedImages:
- image: example.com/widget-bundle:v1.0.1
  name: ""
- image: example.com/widget-operator:v1.0.1
  name: ""
schema: olm.bundle
---
image: example.com/widget-bundle:v1.1.1
name: widget.v1.1.1
package: widget
properties:
- type: olm.gvk
  value:
    group: example.com
    kind: Widget
    version: v1
- type: olm.package
  value:
    packageName: widget
    version: 1.1.1
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: '[{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"sample"},"spec":{"size":1}}]'
      capabilities: Seamless Upgrades
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: A widget of some size.
        displayName: Widget
        kind: Widget
        name: widgets.example.com
        version: v1
    description: Keeps widgets at the size they ask for.
    displayName: Widget
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    minKubeVersion: 1.25.0
    provider:
      name: Example
relatedImages:
- image: example.com/widget-bundle:v1.1.1
  name: ""
- image: example.com/widget-operator:v1.1.1
  name: ""
schema: olm.bundle
---
image: example.com/widget-bundle:v1.2.0
name: widget.v1.2.0
package: widget
properties:
- type: olm.gvk
  value:
    group: example.com
    kind: Widget
    version: v1
- type: olm.package
  value:
    packageName: widget
    version: 1.2.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: '[{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"sample"},"spec":{"size":1}}]'
      capabilities: Seamless Upgrades
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: A widget of some size.
        displayName: Widget
        kind: Widget
        name: widgets.example.com
        version: v1
    description: Keeps widgets at the size they ask for.
    displayName: Widget
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    minKubeVersion: 1.25.0
    provider:
      name: Example
relatedImages:
- image: example.com/widget-bundle:v1.2.0
  name: ""
- image: example.com/widget-operator:v1.2.0
  name: ""
schema: olm.bundle
---
entries:
- message: Upgrade to 1.1.
  reference:
    name: widget.v1.0.1
    schema: olm.bundle
package: widget
schema: olm.deprecations
