# A series of attempts at one task, with guidance in between.
format: 1
buckets:
  - id: recurrence
    title: Failed the same way again
    description: This checkpoint's failure label is that of an earlier checkpoint.
    severity: major
    fix: Change the guidance between checkpoints.
    alert: {route: ticket}
    applies_when:
      - {checkpoint.index: {exists: true}, otherwise: not_a_checkpoint}
      - {checkpoint.index: {above: 1}, otherwise: first_checkpoint}
    rule: {checkpoint.recurs: true, because: failed as an earlier checkpoint did}
    cases:
      - name: the same label again
        expect: fires
        parameters: &declared {recurrence_label: declared}
        run:
          attributes: {agent.checkpoint.index: 2, agent.failure.label: timeout, agent.checkpoint.prior_labels: [timeout]}
      - name: a new label
        expect: quiet
        parameters: *declared
        run:
          attributes: {agent.checkpoint.index: 2, agent.failure.label: crash, agent.checkpoint.prior_labels: [timeout]}
      - name: it passed
        expect: quiet
        parameters: *declared
        run: {judge: {success: true}, attributes: {agent.checkpoint.index: 2}}
      - {name: the labels are not recorded, expect: unavailable, hide: labels}
