# Example Prometheus alert rules, for a scrape job named wsnd. Adjust the thresholds.
groups:
  - name: wsnd
    rules:
      - alert: WsndDown
        expr: up{job="wsnd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See journalctl -u wsnd."

      - alert: WsndStoreUnavailable
        expr: wsnd_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The realm {{ $labels.realm }} takes no messages. See wsnctl status."

      - alert: WsndPublishersBlocked
        expr: wsnd_full_subscriptions > 0
        labels: {severity: critical}
        annotations:
          summary: "A subscription at its quota refuses publishers. See wsnctl subscriptions."

      - alert: WsndBacklogNearQuota
        expr: wsnd_largest_backlog_bytes > 0.8 * (wsnd_backlog_quota_bytes > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A backlog has passed 80% of its quota. See wsnctl subscriptions."

      - alert: WsndDiskLow
        # The value is -1 where the store is not on this machine.
        expr: (wsnd_disk_free_bytes >= 0) < 2 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The store's disk has {{ $value | humanize1024 }}B left."

      - alert: WsndConsumerFailing
        expr: wsnd_failing_subscriptions > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers are failing. See wsnctl subscriptions --state failing."

      - alert: WsndMessagesWaitLong
        expr: wsnd_oldest_waiting_age_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: "A message has waited over an hour. See wsnctl subscriptions --state behind."

      - alert: WsndNewDeadLetters
        expr: increase(wsnd_dead_lettered_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Messages have become dead letters. See wsnctl dead."

      - alert: WsndMessagesDropped
        expr: increase(wsnd_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A full backlog has dropped its oldest messages."
