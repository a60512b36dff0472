"""Two conversations: one that gets stuck, and one that looks healthy until its user says otherwise."""

from classifier.commands.demo.scripts import Say, Script, ScriptedAgent, ScriptedCall

CHAT = ScriptedAgent("shop", "chat", "5.2", "scripted-small", {"cancel_order": ["order_id"]}, scripts=())

_CANCEL = ScriptedCall("cancel_order", {"order_id": "A7"}, {"error": "order A7 is locked"}, error_type="OrderLocked")
_SORRY = Say("Sorry, I could not cancel order A7.")
STUCK = (
    Script("Cancel order A7.", [_CANCEL, _SORRY]),
    Script("No, I said cancel order A7.", [_CANCEL, _SORRY]),
    Script("Get me a human, please.", [Say("Order A7 is on its way.")]),
)
DISLIKED = Script("Can I return a sale item?", [Say("Our shops are open from nine to five.")])
