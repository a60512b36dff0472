"""Facts about retrieved documents and the answer's citations."""

from collections.abc import Sequence
from typing import Any

from classifier.model.attributes import EXPECTED_IDS
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Document, Retrieval, ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.grounding import in_a_result
from classifier.rubric.logic import Truth, equal, every, first_gap, some
from classifier.rubric.values import as_names, hidden_part, mentions, plain_source, source_spellings


def _returned(call: ToolCall) -> Maybe[Sequence[Document]]:
    hidden = hidden_part(call.result)
    return call.read_documents(call.result) if hidden is None else hidden


def retrievals(facts: Facts) -> Items:
    if facts.run.retrievals or not facts.parameters.retrieval_tools:
        return facts.run.retrievals, facts.lost
    # A lost span may have been a retrieval, and then the calls would not count.
    return _retrieval_calls(facts) if facts.lost is None else ((), facts.lost)


@per_run
def _retrieval_calls(facts: Facts) -> Items:
    found, gap = [], facts.calls_gap
    for call in facts.run.calls:
        ran = some((equal(call.outcome, "ok"), equal(call.outcome, "failed")))
        counts = every(facts.tools.is_retrieval(call.name), ran)
        if isinstance(counts, Missing):
            gap = counts
        elif counts:
            found.append(
                Retrieval(
                    position=call.position,
                    documents=_returned(call),
                    failed=call.outcome == "failed",
                    agent=call.agent,
                    agent_name=call.agent_name,
                    span_id=call.span_id,
                    attributes=call.attributes,
                )
            )
    return found, gap


@per_run
def documents(facts: Facts) -> Items:
    found: list[Document] = []
    made, gap = retrievals(facts)
    for retrieval in made:
        if retrieval.failed:
            continue
        if isinstance(retrieval.documents, Missing):
            gap = retrieval.documents
        else:
            found += retrieval.documents
    return found, gap


@per_run
def _ids(facts: Facts) -> Items:
    """The documents' ids in the order of the context."""
    found, gap = documents(facts)
    ids = [document.id for document in found]
    return ids, first_gap(gap, *(name for name in ids if isinstance(name, Missing)))


@per_run
def expected_chunks(facts: Facts) -> Items:
    if (value := facts.attribute(EXPECTED_IDS)) is None or isinstance(value, Missing):
        return (), value
    return list(dict.fromkeys(filter(None, as_names(value)))), None


@per_run
def _id_set(facts: Facts) -> frozenset[Any]:
    return frozenset(_ids(facts)[0])


def chunk_retrieved(chunk: str, facts: Facts) -> Truth:
    return chunk in _id_set(facts) or some((), _ids(facts)[1])


def expected_chunks_adjacent(facts: Facts) -> Truth:
    expected, unknown = expected_chunks(facts)
    if unknown is not None:
        return unknown
    ids, gap = _ids(facts)
    wanted = set(expected)
    together: set[str] = set()
    for name in ids:
        if name not in wanted:
            together.clear()
            continue
        together.add(name)
        if len(together) == len(wanted):
            # Documents that are out of sight may have stood between two retrievals.
            return True if gap is None or len(retrievals(facts)[0]) == 1 else gap
    return some((), gap)


@per_run
def citations(facts: Facts) -> Items:
    answer = facts.run.answer
    if isinstance(answer, Missing):
        return (), answer
    if not answer:
        return (), None
    found, gap = documents(facts)
    from_tools, hidden = ([], None) if facts.run.retrievals else _sources_from_tools(facts)
    cited = facts.wording.citations(answer, [*(name for one in found for name in _names(one)), *from_tools])
    if cited:
        return cited, gap
    # Naming a retrieved source in prose cites it too, when the name is no ordinary word or number.
    text = answer.casefold()
    names = [name for name in (*_sources(facts), *from_tools) if not (name.isalpha() or name.isdigit() or " " in name)]
    facts.spend(len(names) * (1 + len(text) // 2000))
    mentioned = (name for name in dict.fromkeys(names) if len(name) > 3 and mentions(text, name) >= 0)
    return list(mentioned), first_gap(_ids(facts)[1], hidden)


def _sources_from_tools(facts: Facts) -> Items:
    """The names of the passages that any tool returned. A record with no text, such as an order, is no source."""
    names: list[str] = []
    gap = facts.calls_gap
    for call in facts.run.calls:
        returned = _returned(call)
        if isinstance(returned, Missing):
            gap = first_gap(gap, hidden_part(call.result))
        else:
            names += [plain_source(name) for one in returned if isinstance(one.text, str) for name in _names(one)]
    return names, gap


def _names(document: Document) -> list[str]:
    return [name for name in (document.id, *document.sources) if isinstance(name, str)]


@per_run
def _sources(facts: Facts) -> dict[str, Document]:
    found = documents(facts)[0]
    return {
        spelling: document for document in found for name in _names(document) for spelling in source_spellings(name)
    }


def _cited_document(citation: str, facts: Facts) -> Document | None:
    name, sources, found = plain_source(citation), _sources(facts), documents(facts)[0]
    if name in sources:
        return sources[name]
    if "://" in citation and name.partition("#")[0] in sources:
        return sources[name.partition("#")[0]]
    is_place = name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(found)
    return found[int(name) - 1] if is_place else None


def citation_retrieved(citation: str, facts: Facts) -> Truth:
    if _cited_document(citation, facts) is not None:
        return True
    name = plain_source(citation)
    elsewhere: list[Truth] = [] if name.isdecimal() else [in_a_result(name, facts)]
    if "://" in citation:  # a link that a document holds was given to the agent
        texts = [document.text for document in documents(facts)[0]]
        facts.spend(len(texts))
        elsewhere += [text if isinstance(text, Missing) else name in text.casefold() for text in texts]
    return some(elsewhere, _ids(facts)[1])


def citation_in_corpus(citation: str, facts: Facts) -> Maybe[bool | None]:
    """None when the rubric has no corpus index."""
    if facts.parameters.corpus_index is None:
        return None
    index = facts.parameters.corpus_spellings
    document = _cited_document(citation, facts)
    names = [citation, *(_names(document) if document else ())]
    listed = any(plain_source(name) in index or plain_source(name).partition("#")[0] in index for name in names)
    return listed or some((), _ids(facts)[1])
