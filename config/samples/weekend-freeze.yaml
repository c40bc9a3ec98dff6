# Nothing in production upgrades from Friday 16:00 until Monday 08:00 in Berlin.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: weekend-freeze
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  gates:
    windows:
      # The two overlap, so that the freeze ends at 08:00 also on a weekend on which the clocks change.
      - {type: Deny, schedule: "0 16 * * FRI", duration: 60h, timeZone: Europe/Berlin}
      - {type: Deny, schedule: "0 0 * * MON", duration: 8h, timeZone: Europe/Berlin}
