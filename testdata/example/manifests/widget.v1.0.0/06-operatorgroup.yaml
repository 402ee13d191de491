apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: widget
  namespace: widget-system
spec:
  targetNamespaces:
    - widget-system
