groups:
  - name: helmward
    rules:
      - alert: HelmwardReleaseStalled
        expr: max by (release_namespace, name, reason) (helmward_release_ready{stalled="true"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} needs a person: {{ $labels.reason }}"
      - alert: HelmwardReleaseNotReady
        expr: max by (release_namespace, name) (helmward_release_ready{stalled="false", reason!~"Suspended|TooNew|AwaitingPromotion|OutsideWindow|AwaitingApproval"}) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} has not been ready for 30 minutes"
      - alert: HelmwardReleaseUnhealthy
        expr: max by (release_namespace, name) (helmward_release_healthy{status="False"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} is unhealthy; its Healthy condition names the object"
      - alert: HelmwardReleaseHealthUnknown
        expr: max by (release_namespace, name) (helmward_release_healthy{status="Unknown", reason!="NotWatched"}) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The health of HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} has not been known for an hour"
      - alert: HelmwardReleaseDrifted
        expr: max by (release_namespace, name) (helmward_release_drifted) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} was changed by someone else"
      - alert: HelmwardChangeHeldTooLong
        expr: >-
          max by (release_namespace, name, gate) (helmward_release_pending_age_seconds{gate="AwaitingApproval"}) > 24 * 3600
          or max by (release_namespace, name, gate) (helmward_release_pending_age_seconds) > 14 * 24 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A change of HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} has waited too long: {{ $labels.gate }}"
      # Each new version starts the age of a change again, so this one goes by how long anything has been held.
      - alert: HelmwardUpgradesStarved
        expr: max by (release_namespace, name) (helmward_release_pending{gate=~"AwaitingApproval|AwaitingPromotion"}) == 1
        for: 7d
        labels: {severity: warning}
        annotations:
          summary: "HelmRelease {{ $labels.release_namespace }}/{{ $labels.name }} has had one held change after another for a week"
      - alert: HelmwardSourceUnreachable
        expr: sum by (kind) (increase(helmward_source_fetches_total{result="unreachable"}[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A chart source has not answered for 30 minutes; the ChartFetched conditions say which
      - alert: HelmwardNotificationsLost
        expr: sum(increase(helmward_notifications_total{result=~"failed|dropped"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Events did not reach the receiver at --events-addr; the reconciler's log says why
      - alert: HelmwardNoLeader
        expr: absent(helmward_queue_depth)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No reconciler is working
      - alert: HelmwardQueueBackedUp
        expr: min_over_time(helmward_queue_depth[15m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Releases keep waiting for a worker; raise reconciler.workers, or add shards
      - alert: HelmwardWebhookDown
        expr: absent(helmward_certificate_expiry_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No webhook is serving, so HelmReleases cannot be created or changed
      - alert: HelmwardAdmissionSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(helmward_admission_duration_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One admission request in ten takes more than 5 seconds
      - alert: HelmwardCertificateExpiring
        expr: min(helmward_certificate_expiry_timestamp_seconds) - time() < 7 * 24 * 3600
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: The webhook's certificate expires within a week; its log says why it is not renewed
      - alert: HelmwardWebhookUnreachable
        expr: sum(increase(apiserver_admission_webhook_rejection_count{name=~".*[.]helmward[.]io", error_type="calling_webhook_error"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server fails to call the webhook
      - alert: HelmwardAdmittingUnchecked
        expr: sum(increase(apiserver_admission_webhook_fail_open_count{name=~"trusted[.]validate[.].*[.]helmward[.]io"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server fails to call the webhook's port 8443, and admits HelmReleases with only their access checked
      - alert: HelmwardShardWithoutLeader
        expr: count(helmward_queue_depth) < quantile_over_time(0.5, count(helmward_queue_depth)[2h:])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Fewer reconcilers lead than usual
