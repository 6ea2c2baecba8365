# Alert rules for servers that are scraped under the job name "leasehold".
groups:
  - name: leasehold
    rules:
      - alert: LeaseholdDown
        expr: up{job="leasehold"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: LeaseholdNotReady
        expr: leasehold_ready == 0 unless on (job, instance) leasehold_store_state{state!="ok"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} neither serves nor stands by; /readyz tells why."

      - alert: LeaseholdCannotStore
        expr: leasehold_store_state{state!="ok"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is {{ $labels.state }}, so no lease is granted or renewed."

      - alert: LeaseholdSlowCommits
        expr: histogram_quantile(0.99, rate(leasehold_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits on {{ $labels.instance }} take over 250 ms, and each ACK waits for one."

      - alert: LeaseholdPoolNearlyFull
        expr: leasehold_pool_addresses{state="free"} / ignoring (state) leasehold_pool_size < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Less than a tenth of pool {{ $labels.pool }} is free."

      - alert: LeaseholdOutOfAddresses
        expr: >
          rate(leasehold_drops_total{reason=~"pool-full|address-withheld"}[5m])
          + rate(leasehold_refusals_total{reason=~"pool-full|address-withheld"}[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no address for some clients; see leasectl pools."

      - alert: LeaseholdUnknownLink
        expr: rate(leasehold_drops_total{reason="unknown-link"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets requests from no subnet; see leasectl trace --reason unknown-link."

      - alert: LeaseholdOverloaded
        expr: >
          sum without (reason)
          (rate(leasehold_drops_total{reason=~"overloaded|store-busy|store-stalled|out-of-memory"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops requests that it cannot keep up with."

      - alert: LeaseholdPortDown
        expr: leasehold_port_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.instance }} is down."

      - alert: LeaseholdAddressConflict
        expr: leasehold_address_conflicts > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A machine uses an address that is leased to another; see leasectl observed."

      - alert: LeaseholdConsumerFailing
        expr: leasehold_consumer_failures > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Events do not reach {{ $labels.consumer }}; see leasectl status."

      - alert: LeaseholdConsumerBehind
        expr: leasehold_consumer_lag_events > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.consumer }} is over 10,000 events behind."

      - alert: LeaseholdWarning
        expr: leasehold_warnings > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a warning; see leasectl status."

      - alert: LeaseholdClusterHasNoActiveNode
        expr: sum by (cluster_name) (leasehold_cluster_role{role=~"active|alone"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node of cluster {{ $labels.cluster_name }} is active, so no new lease is granted."

      - alert: LeaseholdClusterHasNoStandby
        expr: sum by (cluster_name) (leasehold_cluster_role{role="standby"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No node of cluster {{ $labels.cluster_name }} could take over."

      # The leases of both servers, against what the smaller share could lease.
      - alert: LeaseholdPairShareTooSmall
        expr: >
          sum by (pair, subnet, pool) (
            leasehold_pool_addresses{state="leased"}
            * on (job, instance) group_left (pair) leasehold_pair_info)
          > 0.9 * min by (pair, subnet, pool) (
            sum without (state) (leasehold_pool_addresses{state=~"leased|offered|free"})
            * on (job, instance) group_left (pair) leasehold_pair_info)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One server of pair {{ $labels.pair }} could hardly hold all clients of pool {{ $labels.pool }}."

      - alert: LeaseholdPairIncomplete
        expr: count by (pair) (count by (pair, share) (leasehold_pair_info)) < 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A server of pair {{ $labels.pair }} is down, or its [pair] differs from the other's."
