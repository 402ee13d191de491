apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: widget
  namespace: widget-system
spec:
  name: widget
  channel: stable-1.0
  source: widget-catalog
  sourceNamespace: olm
