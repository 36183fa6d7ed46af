# For `promtool test rules`: each example rule fires when it should, and not before.
rule_files: [../../systemd/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'voxcheck_check_up{check="a"}', values: 1x9 0x90 }
      - { series: 'voxcheck_check_up{check="unnamed"}', values: 0x100 }
      - { series: 'voxcheck_check_last_run_timestamp_seconds{check="a"}', values: 600x100 }
      - series: 'voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="2.0"}'
        values: 0+1x9 9x90
      - series: 'voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="3.0"}'
        values: 0+1x100
      - series: 'voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="+Inf"}'
        values: 0+1x100
      - { series: 'up{job="voxcheck",instance="x"}', values: 1x9 0x90 }
      - { series: 'voxcheck_start_time_seconds{instance="x"}', values: 1x9 2+1x90 }
      - { series: 'voxcheck_plans_waiting{instance="x"}', values: 31x9 32x90 }
      - { series: 'voxcheck_plans_waiting_limit{instance="x"}', values: 32x100 }
      - { series: 'voxcheck_history_errors_total{instance="x"}', values: 0x9 1+1x90 }
    promql_expr_test:
      - expr: ALERTS
        eval_time: 9m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="VoxcheckCheckFailing"}', value: 1 }
          - { labels: '{alertname="VoxcheckCheckSilent"}', value: 1 }
          - { labels: '{alertname="VoxcheckBotSlow"}', value: 1 }
          - { labels: '{alertname="VoxcheckDaemonDown"}', value: 1 }
          - { labels: '{alertname="VoxcheckDaemonRestarting"}', value: 1 }
          - { labels: '{alertname="VoxcheckQueueFull"}', value: 1 }
          - { labels: '{alertname="VoxcheckHistoryFailing"}', value: 1 }
