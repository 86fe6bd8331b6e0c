"""A scripted model behind an OpenAI-compatible server."""

import json
import re

from tests.support.servers import Server

ROLES = {
    "manager": "Research manager",
    "analyst": "Financial data analyst",
    "researcher": "Web researcher",
    "writer": "Research writer",
    "auditor": "Claim auditor",
}


def call(name, **arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


def plan(**briefs):
    return json.dumps({"tasks": briefs})


def striking(*words):
    """An auditor that strikes each sentence with one of these words, and takes the rest."""

    def reply(request):
        entries = re.findall(r"(?m)^(\d+)\. (.*)", request.json["messages"][-1]["content"])
        struck = {number for number, text in entries if any(word in text for word in words)}
        return json.dumps({n: "unsupported" if n in struck else "opinion" for n, _ in entries})

    return reply


class ScriptedModel(Server):
    """Gives each agent its replies in order, and then repeats the last.

    A reply is text, a list of `call`s, an HTTP (status, body), or a function of the request that
    returns one of those. Unless it is scripted, the auditor strikes nothing.
    """

    def __init__(self):
        super().__init__()
        self.replies = {}

    def script(self, **replies):
        replies = {"auditor": [striking()]} | replies
        self.replies = {ROLES.get(agent, agent): list(own) for agent, own in replies.items()}

    def prompts(self, agent):
        """Everything that was sent for one agent, a text for each call."""
        role = ROLES.get(agent, agent)
        own = (r.json["messages"] for r in self.requests if _is_for(r, role))
        return ["\n".join(str(message.get("content")) for message in messages) for messages in own]

    def respond(self, request):
        own = next(replies for role, replies in self.replies.items() if _is_for(request, role))
        reply = own.pop(0) if len(own) > 1 else own[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, tuple) else completion(request, reply)


def completion(request, reply):
    """A reply in the API's shape, counting four characters as a token."""
    message = {"role": "assistant", "content": reply}
    if isinstance(reply, list):
        calls = [{"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(reply)]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    sent, got = len(request.body) // 4, len(json.dumps(message)) // 4
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": sent, "completion_tokens": got, "total_tokens": sent + got},
    }


def _is_for(request, role):
    return request.json["messages"][0]["content"].startswith(f"You are {role}")
