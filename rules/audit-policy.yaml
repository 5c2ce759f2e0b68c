# The least that leasehound's rules need. The first matching rule wins. No Secret's content is recorded.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  # Heartbeats and access reviews are most of the traffic, and say nothing about elections.
  - level: None
    namespaces: [kube-node-lease]
  - level: None
    resources:
      - {group: "", resources: [events]}
      - {group: events.k8s.io}
      - {group: authentication.k8s.io}
      - {group: authorization.k8s.io}
  # The body of a Lease write names the holder, and tells a release from a renewal.
  - level: Request
    verbs: [create, update, patch, delete]
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
  # Reads of locks show who waits, and who is denied.
  - level: Metadata
    verbs: [get]
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
      - {group: "", resources: [configmaps, endpoints]}
  # To see which field a fight is about, add a `level: Request` rule for your own API group here.
  - level: Metadata
    verbs: [create, update, patch, delete]
  - level: None
