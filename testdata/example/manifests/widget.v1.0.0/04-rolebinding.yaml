apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: widget-operator
  namespace: widget-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: widget-operator
subjects:
  - kind: ServiceAccount
    name: widget-operator
    namespace: widget-system
