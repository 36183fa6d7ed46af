# Example rules for Prometheus. They expect the daemon to be scraped as the job "voxcheck", and
# each check to run at least every 15 minutes. Plans without --check raise nothing.
groups:
  - name: voxcheck
    rules:
      - alert: VoxcheckCheckFailing
        expr: voxcheck_check_up{check!="unnamed"} == 0
        for: 20m
        labels:
          severity: critical
        annotations:
          summary: The check {{ $labels.check }} has not passed for 20 minutes.

      # The check's timer is off, or its command cannot reach the daemon.
      - alert: VoxcheckCheckSilent
        expr: time() - voxcheck_check_last_run_timestamp_seconds{check!="unnamed"} > 3600
        labels:
          severity: warning
        annotations:
          summary: The check {{ $labels.check }} has not run for an hour.

      - alert: VoxcheckBotSlow
        expr: >
          histogram_quantile(0.95, sum by (check, le) (rate(
            voxcheck_latency_seconds_bucket{measure="voice_to_voice", check!="unnamed"}[1h]
          ))) > 2
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: In the check {{ $labels.check }}, one reply in twenty takes over 2 seconds.

      - alert: VoxcheckDaemonDown
        expr: up{job="voxcheck"} == 0 or voxcheck_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The daemon at {{ $labels.instance }} takes no plans; /healthz says why.

      - alert: VoxcheckDaemonRestarting
        expr: changes(voxcheck_start_time_seconds[1h]) > 3
        labels:
          severity: warning
        annotations:
          summary: The daemon at {{ $labels.instance }} keeps restarting; see its journal.

      - alert: VoxcheckQueueFull
        expr: voxcheck_plans_waiting > 0 and voxcheck_plans_waiting >= voxcheck_plans_waiting_limit
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The daemon at {{ $labels.instance }} is refusing plans.

      - alert: VoxcheckHistoryFailing
        expr: increase(voxcheck_history_errors_total[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The daemon at {{ $labels.instance }} cannot keep its history; is its disk full?
