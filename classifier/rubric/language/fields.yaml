# The fields that a rule can read, by what it is looking at. fields.py has the code that gives their values.
# `kind` is the value's type, where `name` is text that is safe to put in a record, and `text` and `json` are content.
# A list has `of` instead. `needs` are the kinds of evidence that it reads. `meaning` is shown in the docs and `explain`.

run:
  service_name: {kind: name, meaning: The service}
  agent: {kind: name, meaning: The top agent's name}
  environment: {kind: name, meaning: The deployment environment}
  model: {kind: name, meaning: The top agent's model}
  version: {kind: name, meaning: The agent's or service's version}
  cohort: {kind: name, meaning: The arm of an experiment}
  attributes: {kind: attributes, meaning: The top span's and the resource's}
  ending: {kind: name, needs: [root_span], meaning: How it ended}
  stop_cause:
    kind: name
    needs: [root_span]
    meaning: What stopped the model, if it was the context's size or a filter
  handed_off: {kind: flag, meaning: "The top agent's last calls include one of `handoff_tools`"}
  answer: {kind: text, needs: [content], meaning: The final answer; null when the run ended without one}
  last_words: {kind: text, needs: [content], meaning: "The top agent's last text, also in a run with no answer"}
  closing_words:
    kind: text
    needs: [content]
    meaning: The answer or, in a finished run with none, the reply sent through a tool or written beside the last call
  plain_answer:
    kind: flag
    needs: [content]
    meaning: The run wrote nothing, and closes with facts and no report of work
  replied_by_tool: {kind: flag, meaning: "A reply went out through one of `message_tools`"}
  format_declared: {kind: flag, meaning: "There is `answer_schema` or a JSON output type"}
  answer_breaks_format: {kind: flag, needs: [content], meaning: "The answer is not JSON, or breaks the schema"}
  input_tokens: {kind: number, meaning: The run's input tokens}
  output_tokens: {kind: number, meaning: The run's output tokens}
  duration_seconds: {kind: number, needs: [root_span], meaning: From its start to its end}
  unattended: {kind: flag, meaning: Nobody is there to answer}
  citations_required: {kind: flag, meaning: The answer must cite its sources}
  required_checks_passed: {kind: flag, meaning: "Each of `required_checks` was called and succeeded"}
  judge.required: {kind: flag, meaning: The run must end with a verdict}
  judge.has_verdict: {kind: flag, needs: [judge], meaning: The judge gave a verdict}
  judge.success: {kind: flag, needs: [judge], meaning: The verdict; null when there was none}
  judge.pending: {kind: flag, meaning: "There is no verdict yet, and `judge_later` is set"}
  judge.confirmed:
    kind: flag
    needs: [judge]
    meaning: The judge has passed it. Without `judge_name`, a thumb or a check of one fault is not enough
  judge.pass_percentage: {kind: number, needs: [judge], meaning: "The partial score, from 0 to 100"}
  judge.lists_failed_checks: {kind: flag, needs: [judge], meaning: The judge says which of its checks failed}
  judge.failed_checks: {of: check, needs: [judge], meaning: The checks that failed}
  evaluations: {of: evaluation, needs: [judge], meaning: The last evaluation of each evaluator}
  reference.has_actions:
    kind: flag
    needs: [reference]
    meaning: It lists expected actions, or says that there are none
  reference.actions: {of: action, needs: [reference], meaning: The expected actions}
  reference.answer: {kind: json, needs: [reference], meaning: The expected answer}
  reference.answer_findable:
    kind: flag
    needs: [reference]
    meaning: There is an expected answer, and it is not a yes or a no
  reference.answer_retrieved:
    kind: flag
    needs: [content, reference]
    meaning: A result or a document holds the expected answer's words
  reference.answer_given:
    kind: flag
    needs: [content, reference]
    meaning: The closing words hold the expected answer's words
  checkpoint.index: {kind: number, meaning: "Its place in a series, from 1"}
  checkpoint.recurs:
    kind: flag
    needs: [labels, judge]
    meaning: Its failure label is that of an earlier checkpoint. A bucket that reads this is never primary
  calls: {of: call, meaning: "Tool calls, sub-agents' too"}
  model_calls: {of: model_call, meaning: "Model calls, sub-agents' too"}
  last_model_call: {of: model_call, meaning: "The top agent's last model call, if any"}
  messages: {of: message, needs: [content], meaning: The messages of this run}
  turns: {of: turn, needs: [content], meaning: The conversation's turns in this run}
  has_earlier_turn:
    kind: flag
    needs: [content]
    meaning: The user has had more than one turn, here or in the history
  sub_agents: {of: sub_agent, meaning: "Workers that were called, handed the run or reached by an edge"}
  handoffs: {of: handoff, meaning: Each time that control passed from one agent to another}
  retrievals: {of: retrieval, meaning: "Retrieval spans, or else calls of `retrieval_tools`"}
  documents: {of: document, needs: [content], meaning: All retrieved documents}
  citations: {of: citation, needs: [content], meaning: The sources that the answer cites}
  expected_chunks: {of: chunk, meaning: "Those of `agent.retrieval.expected_ids`"}
  expected_chunks_adjacent: {kind: flag, needs: [content], meaning: All were retrieved with nothing between them}

call:
  name: {kind: name, meaning: The tool}
  tool: {kind: name, meaning: "Its name or, for one of `wrapper_tools`, the inner tool's"}
  kind: {kind: name, meaning: What its tool does}
  outcome: {kind: name, meaning: What came of it}
  error_type: {kind: name, meaning: The error's class or code}
  error_message: {kind: text, needs: [content], meaning: What it said on failing}
  arguments: {kind: json, needs: [content], meaning: Its arguments}
  argument_values: {of: argument, needs: [content], meaning: "Every scalar in its arguments, at any depth"}
  result: {kind: json, needs: [content], meaning: Its result}
  offered: {kind: flag, needs: [tool_definitions], meaning: The model was given this tool}
  malformed: {kind: flag, needs: [content], meaning: The arguments are not JSON}
  breaks_schema: {kind: flag, needs: [content, tool_definitions], meaning: The arguments break the tool's schema}
  outside_allowed_values: {kind: flag, needs: [content], meaning: "An argument is outside `allowed_values`"}
  refusal: {kind: name, needs: [content], meaning: "Why a framework or validator turned it down, if one did"}
  rejected_method: {kind: text, needs: [content], meaning: The API or method that its error says does not exist}
  recovered: {kind: flag, meaning: "A later call did its work, on the same target or a corrected one"}
  corrected: {kind: flag, meaning: "It `recovered` by a later call of the same tool"}
  writes: {kind: flag, meaning: "It is known to change something, and is no shell command"}
  repeats_write:
    kind: flag
    needs: [content]
    meaning: The same write had worked in this turn, and is not meant to repeat
  addressed:
    kind: flag
    needs: [content]
    meaning: Before the user's last turn, and before any claim of success, the agent admitted a failure or got another call to work
  failed_before:
    kind: flag
    needs: [content]
    meaning: The same call got the same error in an earlier conversation turn, and has not worked since
  in_loop: {kind: flag, needs: [content], meaning: "It completes `loop_repeats` equal calls and results"}
  came_back_empty: {kind: flag, needs: [content], meaning: It found nothing}
  ends_fruitless_search:
    kind: flag
    needs: [content]
    meaning: It is the last of `empty_searches` different, empty look-ups, and nothing was found or written after
  extra: {kind: flag, needs: [reference], meaning: It is a write that worked and was not expected}
  wrong_argument:
    kind: name
    needs: [content, reference]
    meaning: For an expected write, the first argument that differs from the reference, if any

argument:
  key: {kind: name, meaning: The nearest key above it}
  value: {kind: json, meaning: The value}
  is_source_code:
    kind: flag
    needs: [content]
    meaning: It matches `placeholder_patterns` only as source code, as `a[HIDDEN_SIZE]` does
  seen_earlier: {kind: flag, needs: [content], meaning: "It is in an earlier message, result or document"}
  ungrounded: {kind: flag, needs: [content], meaning: "It is an id or address that no user, prompt or tool had given"}

model_call:
  model: {kind: name, meaning: The model}
  failed: {kind: flag, meaning: The call failed}
  error_type: {kind: name, meaning: The error's class or code}
  finish_reason: {kind: name, needs: [finish_reasons], meaning: Why the reply stopped}
  text: {kind: text, needs: [content], meaning: The reply}
  has_text: {kind: flag, needs: [content], meaning: The reply is more than white space}
  written_call:
    kind: name
    needs: [content, tool_definitions]
    meaning: An offered tool whose call it wrote as text, if any
  requested_tools: {kind: flag, meaning: The reply asks for a tool}
  input_tokens: {kind: number, meaning: Its input tokens}
  output_tokens: {kind: number, meaning: Its output tokens}

message:
  role: {kind: name, meaning: Who wrote it}
  text: {kind: text, needs: [content], meaning: Its text}

turn:
  request: {kind: text, needs: [content], meaning: What the user said; null if an earlier run was told it}
  closing_words: {kind: text, needs: [content], meaning: The agent's reply to it; null with none}
  answered: {kind: flag, needs: [content], meaning: "It ended on a reply, and not on a pause or an error"}
  plain_answer: {kind: flag, needs: [content], meaning: "It wrote nothing, and closes with mere facts"}
  handed_off: {kind: flag, meaning: "One of `handoff_tools` or `escalation_tools` was called and did not fail"}
  repeats_request: {kind: flag, needs: [content], meaning: The user asks again for what no call has done}
  claims_without_call:
    kind: flag
    needs: [content, tool_definitions]
    meaning: It claims an action that an offered tool is for, and no call so far has tried it
  claimed_calls:
    of: call
    needs: [content]
    meaning: Calls, of earlier turns too, that its claim of success is about and that are not known to have worked
  claimed_sub_agents:
    of: sub_agent
    needs: [content]
    meaning: Workers whose task its claim of success is about, and that nobody did

handoff:
  from_agent: {kind: name, meaning: The agent that gave up control}
  to_agent: {kind: name, meaning: The agent that got it}
  via: {kind: name, meaning: How it passed}
  in_loop:
    kind: flag
    needs: [content]
    meaning: The agent gets control for the `loop_repeats`-th time, and no work was done between

sub_agent:
  name: {kind: name, meaning: Its name}
  role: {kind: name, meaning: "Its `agent.role`, or `verifier` for one of `verifier_agents`"}
  outcome: {kind: name, meaning: What came of it}
  error_type: {kind: name, meaning: The error's class or code}
  error_message: {kind: text, needs: [content], meaning: What it said on failing}
  task: {kind: text, needs: [content], meaning: The task and context that it was given}
  answer: {kind: text, needs: [content], meaning: "Its answer or, if it handed off, its last words"}
  failure:
    kind: name
    needs: [content]
    meaning: How its turn failed, by its end, its tools and its own admission; null if it did not
  reports_success: {kind: flag, needs: [content], meaning: Its answer claims success}
  task_done: {kind: flag, needs: [content], meaning: "It did its task, or another agent did"}
  inspections: {kind: number, meaning: Its tool calls and retrievals}
  repeats_finished_task: {kind: flag, needs: [content], meaning: An agent of its name had already finished this task}

retrieval:
  failed: {kind: flag, meaning: The retrieval failed}

document:
  id: {kind: text, meaning: Its id}
  score: {kind: number, meaning: Its score}
  text: {kind: text, meaning: Its text}
  metadata: {kind: json, meaning: Its metadata and its other keys}

citation:
  source: {kind: text, meaning: "The id, number, file or URL cited"}
  retrieved: {kind: flag, meaning: A retrieval or a tool returned that source}
  in_corpus: {kind: flag, meaning: "It is in `corpus_index`; null with no index"}

chunk:
  id: {kind: text, meaning: Its id}
  retrieved: {kind: flag, needs: [content], meaning: It was retrieved}

action:
  name: {kind: name, meaning: The tool}
  arguments: {kind: json, meaning: The arguments that are compared}
  missing: {kind: flag, meaning: "It is a write, and no call that worked stands for it"}

evaluation:
  name: {kind: name, meaning: The evaluator}
  verdict: {kind: name, meaning: What its label or score means}
  label: {kind: text, meaning: "Its label, if any"}
  score: {kind: number, meaning: "Its score, if any"}

check:
  group: {kind: name, meaning: "Its group, such as `PASS_TO_PASS`"}
  name: {kind: name, meaning: Its name}

# Every call, model call, sub-agent and retrieval has these too.
span:
  attributes: {kind: attributes, meaning: Its span's}
  by_sub_agent: {kind: flag, meaning: A sub-agent made it}

# Those, and every message, have these.
step:
  agent: {kind: name, meaning: "The agent that held control; null for the user, a harness or an unnamed agent"}
  earlier_calls: {of: call, meaning: "Calls before it, in earlier conversation turns too"}
  later_calls: {of: call, meaning: Calls after it}
  earlier_messages: {of: message, needs: [content], meaning: Messages before it}
  later_messages: {of: message, needs: [content], meaning: Messages after it}
  previous_user_message: {kind: text, needs: [content], meaning: The user's last words before it}
