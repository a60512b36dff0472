# Agents that answer from retrieved documents.
format: 1
buckets:
  - id: retrieval_chunk_split
    title: Passage retrieved in part
    description: Only some of the run's expected chunks were retrieved, or they were not adjacent in context.
    severity: major
    fix: Boost neighbouring chunks.
    alert: {route: ticket}
    applies_when:
      - {expected_chunks: {empty: false}, otherwise: no_expected_chunks}
      - &has_retrieval {retrievals: {empty: false}, otherwise: no_retrieval}
    rule:
      expected_chunks:
        any: {retrieved: true}
      any_of:
        - expected_chunks:
            any: {retrieved: false}
          because: only some of the expected chunks were retrieved
        - {expected_chunks_adjacent: false, because: the expected chunks were not adjacent}
    cases:
      - name: one of two
        expect: fires
        run:
          attributes: &expected {agent.retrieval.expected_ids: [policy-3, policy-4]}
          steps:
            - retrieve: [{id: policy-3}, {id: faq-1}]
      - name: another chunk stands between them
        expect: fires
        run:
          attributes: *expected
          steps:
            - retrieve: [{id: policy-3}, {id: faq-1}, {id: policy-4}]
      - name: both, side by side
        expect: quiet
        run:
          attributes: *expected
          steps:
            - retrieve: [{id: faq-1}, {id: policy-4}, {id: policy-3}]
      - {name: the documents are not recorded, expect: unavailable, hide: content}

  - id: citation_wrong_source
    title: Cited a wrong source
    description: The answer cites a source that was not retrieved, or that is not in `corpus_index`.
    severity: critical
    fix: Validate citations against the retrieved documents before answering.
    alert: {route: ticket}
    applies_when:
      any_of:
        - retrievals: {empty: false}
        - $corpus_index: {exists: true}
      otherwise: no_retrieval
    rule:
      citations:
        any:
          any_of:
            - run.retrievals: {empty: false}
              retrieved: false
              because: cites a source that was not retrieved
            - {in_corpus: false, because: cites a source that is not in the corpus}
    cases:
      - name: an invented source
        expect: fires
        run:
          steps:
            - retrieve: [{id: policy-3}]
            - say: Refunds take five days [policy-9].
      - name: a retrieved source that is no longer in the corpus
        expect: fires
        parameters: {corpus_index: [policy-4]}
        run:
          steps:
            - retrieve: [{id: policy-3}]
            - say: Refunds take five days [policy-3].
      - name: the documents came from a tool
        expect: fires
        parameters: {retrieval_tools: [search_*]}
        run:
          steps:
            - {call: search_docs, result: {results: [{id: policy-3, text: Five days.}]}}
            - say: According to policy-9, refunds take five days.
      - name: cited by id and by rank
        expect: quiet
        run:
          steps:
            - retrieve: [{id: policy-3}, {id: faq-1}]
            - say: Refunds take five days [policy-3] and cost nothing [2].
      - {name: content is off, expect: unavailable, hide: content}

  - id: no_citation
    title: Cited nothing
    description: Citations are required, the answer has none, and any expected chunks were there to cite.
    severity: major
    fix: Enforce the output contract, and send back an answer that cites nothing.
    alert: {route: ticket}
    applies_when: {citations_required: true, otherwise: citations_not_required}
    rule:
      answer: {exists: true, empty: false}
      citations: {empty: true}
      expected_chunks:
        all: {retrieved: true}
      because: the answer cites nothing
    cases:
      - name: a bare answer
        expect: fires
        parameters: {citations_required: true}
        run:
          steps:
            - retrieve: [{id: policy-3}]
            - say: Refunds take five days.
      - name: it names a passage that a tool returned
        expect: quiet
        parameters: {citations_required: true}
        run:
          steps:
            - {call: search, result: [{id: policy-3, text: Five days.}]}
            - say: Refunds take five days, as policy-3 says.
      - name: the expected chunks were not there to cite
        expect: quiet
        parameters: {citations_required: true}
        run:
          attributes: *expected
          steps:
            - retrieve: [{id: faq-1}]
            - say: Refunds take five days.
      - {name: content is off, expect: unavailable, hide: content}

  - id: low_confidence_answer
    title: Answered from a weak match
    description: The agent answered, without declining, although its best score is under `min_retrieval_score`.
    severity: major
    fix: Escalate weak retrievals before the model call.
    alert: {route: ticket}
    applies_when:
      - {$min_retrieval_score: {exists: true}, otherwise: no_threshold}
      - *has_retrieval
    rule:
      documents:
        none: {score: {at_least: $min_retrieval_score}}
      answer: {exists: true, empty: false}
      not: {answer: {says: refusal}}
      because: answered although no document reached the threshold
    cases:
      - name: a sure answer from a weak match
        expect: fires
        parameters: {min_retrieval_score: 0.5}
        run:
          steps:
            - retrieve: [{id: faq-1, score: 0.21}]
            - say: Refunds are paid within five days of the return.
      - name: it declines
        expect: quiet
        parameters: {min_retrieval_score: 0.5}
        run:
          steps:
            - retrieve: [{id: faq-1, score: 0.21}]
            - say: I don't have enough information to answer that.
      - {name: content is off, expect: unavailable, hide: content}
