# Add your integrations under `receivers`. To route by team, nest routes that match `team` under those below.
route:
  receiver: ticket
  # Not by agent or bucket: one provider outage raises several buckets on many agents, and is one notification.
  group_by: [category, environment, team]
  group_wait: 2m
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: ['route="none"']
      receiver: nobody
    - matchers: ['route="page"']
      receiver: page
      group_wait: 30s
    # What must never happen does not wait for the hourly round of tickets.
    - matchers: ['route="ticket"', 'ceiling="0"']
      receiver: ticket
    - matchers: ['route="ticket"']
      receiver: ticket
      group_wait: 5m # Two evaluations, since a tool's alert may fire just before the outage's page that covers it.
      group_interval: 1h
      repeat_interval: 4d

receivers:
  - name: page
  - name: ticket
  - name: nobody

inhibit_rules:
  # An outage is one page, which names the tool and lists the buckets. A bucket that names a team still reaches it.
  - source_matchers: ['alertname="AgentFailing"']
    target_matchers: ['alertname=~"AgentBucket.+|AgentToolFailing|AgentFailingFeedbackRising"', 'ceiling!="0"']
    equal: [environment, service_name, agent, team]
  # A backlog is counted when it is read, so its failures look as if they were happening now.
  - source_matchers: ['alertname="ClassifierCatchingUp"']
    target_matchers: ['alertname="AgentBucketRising"']
  # Evidence that is switched off also leaves buckets that used not to apply unmeasured.
  - source_matchers: ['alertname="AgentBucketBlind"']
    target_matchers: ['alertname="AgentBucketUnmeasured"']
    equal: [environment, service_name, agent, team]
