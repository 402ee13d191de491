apiVersion: v1
kind: ServiceAccount
metadata:
  name: widget-operator
  namespace: widget-system
