# Rules for common kinds that the usual conditions misjudge. Each has the form of an entry of spec.healthCheckExprs.

# A Certificate has no status at first, which alone would count as ready.
- apiVersion: cert-manager.io/v1
  kind: Certificate
  current: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
