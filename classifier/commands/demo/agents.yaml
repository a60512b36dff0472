# What the demo's models say and what their tools answer. Nothing here names a bucket: the service must find them.
# A script is played `times` times in each round. Each tool's parameters are required strings.

orders:
  service: shop
  name: orders
  version: "3.0"
  tools: {track_parcel: [order_id], get_invoice: [order_id]}
  scripts:  # in this order; the incident decides how often each is played
    - prompt: Where is order A-1042?
      steps:
        - {call: track_parcel, arguments: &order {order_id: A-1042}, result: {due: Friday}}
        - say: It is due on Friday.
    - prompt: What did order A-1042 cost?
      steps:
        - {call: get_invoice, arguments: *order, result: {total: "59.00"}}
        - say: It cost 59.00.
    - prompt: Where is order A-1042?
      steps:
        - &times_out
          {call: track_parcel, arguments: *order, result: the carrier did not answer in 30 s, error_type: TimeoutError}
        - *times_out
        - *times_out
        - say: Sorry, I could not reach the carrier.

before_release: &refunds
  service: support
  name: refunds
  version: 1.7.0
  tools: {lookup_order: [order_id], find_orders: [email], issue_refund: [order_id, amount]}
  scripts:
    - &refunded
      times: 80
      prompt: &broken Order A-1042 arrived broken. Please refund it.
      steps:
        - &lookup {call: lookup_order, arguments: *order, result: {status: delivered, total: "59.00"}}
        - {call: issue_refund, arguments: {order_id: A-1042, amount: "59.00"}, result: {refund_id: R-311}}
        - say: I have refunded 59.00 to your card. The reference is R-311.
    - &circles
      times: 14
      prompt: Refund my last order. My address is ada@example.com.
      steps:
        - &search {call: find_orders, arguments: {email: ada@example.com}, result: {orders: []}}
        - *search
        - *search
        - &not_found {say: I could not find an order under that address.}
    - &rate_limited {times: 5, prompt: *broken, steps: [*lookup, {error_type: RateLimitError}]}
    - &placeholder
      times: 1
      prompt: Refund my last order. My address is <EMAIL_ADDRESS>.
      steps: [{<<: *search, arguments: {email: <EMAIL_ADDRESS>}}, *not_found]

# The release cures most of the circling, and adds a redaction step that the model is not told about.
after_release:
  <<: *refunds
  version: 1.8.0
  scripts: [*refunded, {<<: *circles, times: 2}, {<<: *rate_limited, times: 4}, {<<: *placeholder, times: 14}]

# The first three are a conversation that gets stuck. The last looks healthy until its user says otherwise.
chat:
  service: shop
  name: chat
  version: "5.2"
  model: scripted-small
  tools: {cancel_order: [order_id]}
  scripts:
    - prompt: Cancel order A7.
      steps: &cannot_cancel
        - {call: cancel_order, arguments: {order_id: A7}, result: {error: order A7 is locked}, error_type: OrderLocked}
        - say: Sorry, I could not cancel order A7.
    - {prompt: "No, I said cancel order A7.", steps: *cannot_cancel}
    - {prompt: "Get me a human, please.", steps: [say: Order A7 is on its way.]}
    - {prompt: "Can I return a sale item?", steps: [say: Our shops are open from nine to five.]}

judged:
  service: coding
  name: bug-fixer
  version: 0.4.2
  judged: true
  tools: {read_file: [path], edit_file: [path, patch]}
  scripts:
    - times: 21
      prompt: &bug parse_date fails on leap days. Fix it.
      steps:
        - &read {call: read_file, arguments: {path: dates.py}, result: "def parse_date(text): ..."}
        - {call: edit_file, arguments: {path: dates.py, patch: "-28\n+days_in(month, year)"}, result: 1 hunk applied}
        - say: I have fixed the leap-day bug in dates.py.
      verdict: pass
    - {times: 4, prompt: *bug, steps: [*read, say: I was unable to find the cause.], verdict: fail}
    - {times: 3, prompt: *bug, steps: [*read, say: Done. I have successfully fixed the bug.], verdict: fail}
    - times: 2
      prompt: *bug
      steps:
        - *read
        - {call: read_file, arguments: {path: zones.py}, result: "# zones"}
        - {call: read_file, arguments: {path: locale.py}, result: "# locale"}
        - {call: read_file, arguments: {path: io.py}, result: "# io"}

# A third of its runs go wrong in ways that only their content shows.
content_off:
  service: research
  name: mail-analyst
  version: 2.1.0
  model: scripted-small
  captures_content: false
  tools: {search_mail: [query]}
  scripts:
    - times: 20
      prompt: &terms What did we last agree with this supplier?
      steps:
        - &find {call: search_mail, arguments: {query: supplier terms}, result: ["Net 30, agreed in March"]}
        - say: Payment within 30 days, agreed in March.
    - times: 6
      prompt: *terms
      steps: [{call: search_mail, arguments: {query: "from:<EMAIL_ADDRESS>"}, result: []}, say: No mail matches.]
    - {times: 4, prompt: *terms, steps: [*find, *find, *find, say: Payment within 30 days.]}

# A lead with three workers, of which one often gives up.
team:
  service: travel
  name: trip-planner
  version: "1.2"
  tools: {flights: [task], hotels: [task], cars: [task], find_flight: [city], find_room: [city], find_car: [city]}
  scripts:
    - times: 14
      prompt: Find me a flight to Lisbon, and a room there.
      steps:
        - &flights
          call: flights
          arguments: {task: Find a flight to Lisbon.}
          steps: [{call: find_flight, arguments: &city {city: Lisbon}, result: {price: 140}}, say: It is 140.]
        - &hotels
          call: hotels
          arguments: {task: Find a room in Lisbon.}
          steps: [&room {call: find_room, arguments: *city, result: {price: 90}}, say: There is one for 90.]
        - say: The flight costs 140, and the room 90.
    - times: 10
      prompt: Find me a flight to Lisbon, and a car there.
      steps:
        - *flights
        - call: cars
          arguments: {task: Find a car in Lisbon.}
          steps: [{call: find_car, arguments: *city, result: {price: 35}}, say: There is one for 35.]
        - say: The flight costs 140, and the car 35.
    - times: 6
      prompt: Find me a flight to Lisbon, and a room there.
      steps:
        - *flights
        - {<<: *hotels, steps: [say: I was unable to search for rooms.]}
        - say: The flight costs 140.

# Its tool now and then answers with an old price. No call fails, and only some users notice.
unknown_failure:
  service: shop
  name: pricing
  version: "2.4"
  tools: {get_price: [item]}
  scripts:
    - &live
      times: 30
      prompt: What does the kettle cost?
      steps:
        - &price {call: get_price, arguments: {item: kettle}, result: {price: 24, source: live}}
        - &quote {say: The kettle costs 24 euros.}
    - {<<: *live, times: 8, verdict: thumbs_up}
    - {<<: *live, times: 2, verdict: thumbs_down, comment: Too expensive.}
    - &cached {<<: *live, times: 3, steps: [{<<: *price, result: {price: 24, source: cache}}, *quote]}
    - {<<: *cached, times: 7, verdict: thumbs_down, comment: The checkout wants more than that.}
