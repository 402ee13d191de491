apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: widget.v1.0.1
  namespace: placeholder
  annotations:
    alm-examples: '[{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"sample"},"spec":{"size":1}}]'
    capabilities: Seamless Upgrades
spec:
  displayName: Widget
  description: Keeps widgets at the size they ask for.
  version: 1.0.1
  minKubeVersion: 1.25.0
  provider:
    name: Example
  icon:
    - mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA4IDgiPjxjaXJjbGUgY3g9IjQiIGN5PSI0IiByPSIzIiBmaWxsPSJ0ZWFsIi8+PC9zdmc+
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - name: widgets.example.com
        version: v1
        kind: Widget
        displayName: Widget
        description: A widget of some size.
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: widget-operator
          rules:
            - apiGroups: [example.com]
              resources: [widgets, widgets/status]
              verbs: [get, list, watch, update]
      deployments:
        - name: widget-operator
          spec:
            replicas: 1
            selector:
              matchLabels:
                app: widget-operator
            template:
              metadata:
                labels:
                  app: widget-operator
              spec:
                serviceAccountName: widget-operator
                containers:
                  - name: operator
                    image: example.com/widget-operator:v1.0.1
