# What `doctor` can say, by the name under which a check gives it. `checks.CheckResult` says what the keys mean.
# A text names the values that its check passes, as in str.format. `{runs:plural run}` gives "1 run" or "1,200 runs".
# Where there is no subject, the check passes one.

# The brokers
unreachable: {level: fail, subject: broker, text: "{error}"}
checks_stopped:
  level: fail
  subject: broker
  text: "the checks stopped: {cause}"
  remedy: See that the cluster is healthy.
wrongly_advertised:
  level: fail
  subject: broker
  text: "{address} answers, but sends clients on to {silent}, which does not"
  remedy: Set the broker's advertised.listeners to an address that can be reached from here.
brokers_reached:
  level: ok
  subject: broker
  text: "{brokers:plural broker} reached through {address}"
no_offsets_topic:
  level: fail
  subject: broker
  text: &cannot_create "Kafka cannot create {name}, because {setting} is {wanted}: the worker would wait for ever"
  remedy: Set {setting}={brokers} on the broker.
no_transactions_topic:
  level: fail
  subject: broker
  text: *cannot_create
  remedy: Set {setting}={brokers} on the broker, and transaction.state.log.min.isr=1.

# Any topic
topic_usable:
  level: ok
  text: "{topic.name} has {topic.partitions:plural partition}; this user may {use} it"
topic_access_unknown:
  level: note
  text: "{topic.name} has {topic.partitions:plural partition}; the broker does not say whether this user may {use} it"
topic_refused:
  level: fail
  text: this user may not {use} {topic.name}
  remedy: Ask for {lacking} on the topic {topic.name}.
leaderless:
  level: fail
  text: "{topic.name} has no leader for partition {numbers}"
  remedy: Bring back the brokers that hold them.

# The input topic
input_absent:
  level: fail
  text: "{topic.name} does not exist"
  remedy: Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC) to the topic that has the traces.
input_compacted:
  level: fail
  text: "{topic.name} is compacted, which keeps only the last message of each trace"
  remedy: Set its cleanup.policy to delete.
short_retention:
  level: warn
  text: "{topic.name} keeps messages for {retention:,.0f} s, and a restart may read {needed:,.0f} s back"
  remedy: Raise its retention.ms, or lower assembly.max_age_seconds.

# The topics that the worker writes
will_be_created:
  level: ok
  text: "{topic.name} does not exist yet; the worker will create it"
not_creatable:
  level: fail
  text: "{topic.name} does not exist and cannot be created: {why}"
  remedy: Ask for the topic {topic.name}, with {shape}.
fewer_replicas:
  level: warn
  text: "{topic.name} has {topic.replicas:plural replica} and the input topic has {source.replicas}, so losing a broker
    may stop the worker"
  remedy: Add replicas.
under_min_insync:
  level: warn
  text: "{topic.name} has {topic.replicas:plural replica} but min.insync.replicas={least}, so writes may be refused"
  remedy: Add replicas, or lower the minimum.
output_compacted:
  level: warn
  text: "{topic.name} is compacted, which keeps only the last message for each trace id"
  remedy: Set its cleanup.policy to delete.

# The state topic
state_will_grow:
  level: warn
  text: "{topic.name} has {topic.partitions:plural partition} and the input topic has {partitions}; the worker will add
    the rest"
state_cannot_grow:
  level: fail
  text: "{topic.name} has {topic.partitions:plural partition} and the input topic has {partitions}"
  remedy: Ask for {topic.name} to be given {partitions} partitions.
state_policy_unknown:
  level: note
  text: the cleanup.policy of {topic.name} may not be read by this user
  remedy: Make sure that it is compact.
state_not_compacted:
  level: fail
  text: "{topic.name} has cleanup.policy={policy}, so entries expire and records would be repeated"
  remedy: Set its cleanup.policy to compact.
state_forgets_deletions:
  level: warn
  text: "{topic.name} has delete.retention.ms={kept}, so a replica that is away longer brings old entries back"
  remedy: Raise its delete.retention.ms to {least} or more.

# The group and the transactional ids
group_open:
  level: ok
  subject: group
  text: "{name} has {members:plural member}; this user may join"
group_refused:
  level: fail
  subject: group
  text: this user may not join {name}
  remedy: Ask for Read on the group {name}.
group_unknown:
  level: note
  subject: group
  text: "{name} is visible; the broker does not say whether this user may join it"
transactions_visible:
  level: ok
  subject: transactions
  text: ids {group}-N are visible (Write itself shows only by writing)
transactions_refused:
  level: fail
  subject: transactions
  text: this user may not use the transactional id {refused}
  remedy: Ask for Write on transactional ids with the prefix {group}.
transactions_unknown:
  level: note
  subject: transactions
  text: "not checked: this broker cannot describe transactional ids"

# The sample of the input
no_messages:
  level: warn
  subject: sample
  text: no message could be read from {topic}, so keys and agents are not checked
  remedy: Run an agent, or `trace-classifier publish` a file, and try again.
runs_found: {level: ok, subject: sample, text: "{summary}"}
no_finished_run:
  level: warn
  subject: sample
  text: "{summary}"
  remedy: Try again when a run has ended, or with a larger --sample.
no_run:
  level: fail
  subject: sample
  text: "{summary}"
  remedy: Check that the agents are instrumented (docs/stacks.md), and that runs.include_services lets them in.
some_unreadable: &unreadable
  level: warn
  subject: unreadable
  text: "{messages:,} would be dead letters ({reason}), such as {example}"
  remedy: "The topic takes OTLP (the Collector's otlp_proto or otlp_json) and transcripts: see docs/inputs.md."
none_readable: {<<: *unreadable, level: fail}
agent_like_traces:
  level: warn
  subject: no run
  text: "{traces:plural trace} looked like an agent's, but gave no run ({code}){origin}"
  remedy: "{why.meaning}. {why.cure}."
other_traces:
  level: note
  subject: skipped
  text: "traces that give no record: {reasons}"
late_spans:
  level: warn
  subject: late spans
  text: "{spans:plural span} came after the wait for their trace was over"
  remedy: Raise assembly.grace_seconds or assembly.idle_seconds.
incomplete:
  level: warn
  subject: incomplete
  text: "{lacking:,} of {runs:plural run} lack spans: {reasons}"
  remedy: Look for a sampler, or for dropped batches in the exporters' logs.

# The messages' keys
keys_unchecked: {level: note, subject: keys, text: "not checked: the sample has no OTLP message"}
whole_traces: {level: ok, subject: keys, text: "not needed: each message holds whole traces"}
one_partition: {level: ok, subject: keys, text: "not needed: one partition keeps each trace together"}
keyed: {level: ok, subject: keys, text: "messages are keyed by trace id, and no trace came on more than one partition"}
keys_trusted: {level: ok, subject: keys, text: "assembly.trust_keys is set, and no trace came on more than one partition"}
not_whole_traces:
  level: fail
  subject: keys
  text: assembly.whole_traces is set, but {traces:plural trace} came in several messages
  remedy: Unset it.
keys_wrongly_trusted:
  level: fail
  subject: keys
  text: "{problem}"
  remedy: Unset assembly.trust_keys.
unkeyed: &forwarded
  level: note
  subject: keys
  text: "{problem}, so the worker will send them through {topic}"
  remedy: "partition_traces_by_id: true on the Collector's kafka exporter would save that work."
scattered:
  <<: *forwarded
  remedy: Giving every producer one hasher would save that work.
cannot_forward:
  level: fail
  subject: keys
  text: "{problem}, and {topic} cannot be used"
  remedy: See the repartition topic above.

# Sampling
no_sampler: {level: note, subject: sampling, text: "no sign of a sampler, though some leave none"}
weight_never_seen:
  level: warn
  subject: sampling
  text: runs.sampling_weight_attribute is {attribute}, which no run has
  remedy: Check its spelling, and that the sampler sets it.
sampled:
  level: warn
  subject: sampling
  text: "{service} is sampled: by their weights, {runs:plural run} stand for {weight:,.0f}"
  remedy: Reports, the page, the dashboard and the alerts allow for it. Use agent_weighted_* in your own queries.
sampled_without_weight:
  level: warn
  subject: sampling
  text: "{service} seems sampled, with no weight: it has {marks}"
  remedy: >-
    Rates are of the runs that were kept, and too high if failures are kept more often. Feed this topic from before
    the sampler, or have it write ot=th: in the tracestate, or name its weight in runs.sampling_weight_attribute.
    The Collector's tail_sampling writes it only with --feature-gates=processor.tailsamplingprocessor.usetracestate.
