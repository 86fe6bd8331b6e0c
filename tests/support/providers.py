"""A stand-in for each provider's API, which refuses what the real one is known to refuse.

Each rule names its source. All of the models think, and sign what they thought.
"""

import json
import os
from dataclasses import dataclass
from typing import ClassVar

from tests.support.servers import Server

KEY = "provider-key-not-to-be-seen"
THOUGHT = "Let me think this over in private."
SIGNATURE = "c2lnbmVkIHRoaW5raW5n"
#: What every reply counts: the prompt, and the reply with its thinking.
TOKENS = 900, 120


class Refused(Exception):
    """Its arguments are a message, and an HTTP status if that is not 400."""


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


@dataclass
class Asked:
    """A request, whatever its format."""

    system: str
    #: The names of the tools that the model may call.
    tools: list
    results: int
    limit: int | None
    schema: dict | None


class Provider(Server):
    """`answer` is given each `Asked`, and returns text or a list of `call`s."""

    #: What to set, with {url} for the server's address.
    settings: ClassVar[dict] = {}

    def __init__(self):
        super().__init__()
        self.answer = lambda asked: "Ready."
        self.asked, self.refused = [], []
        self.is_cut = False

    def __enter__(self):
        os.environ |= {name: value.format(url=self.url) for name, value in self.settings.items()}
        return super().__enter__()

    def respond(self, request):
        try:
            asked = self.read(request)
        except Refused as refusal:
            message, status = refusal.args
            self.refused.append(message)
            return status, {"error": {"message": message}}
        self.asked.append(asked)
        answer = self.answer(asked)
        if isinstance(answer, str):
            return self.write(answer, [])
        return self.write("", [(c["name"], json.loads(c["arguments"])) for c in answer])


class Chat(Provider):
    """Chat Completions, as llama.cpp's server speaks it when it leaves thinking in the text."""

    settings: ClassVar = {"MODEL": "smollm3", "OPENAI_BASE_URL": "{url}/v1"}
    path, key = "/v1/chat/completions", None
    #: The fields that carry reasoning state, in a message and in each tool call.
    in_message: ClassVar[dict] = {}
    in_call: ClassVar[dict] = {}

    def read(self, request):
        require(request.path == self.path, "Not Found", 404)
        require(
            not self.key or request.headers.get("authorization") == f"Bearer {KEY}", "Who?", 401
        )
        body, open_calls = request.json, set()
        # The OpenAI SDK's CompletionCreateParams: every call has its result, right after it.
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in open_calls, "A result answers no call")
                open_calls.remove(message["tool_call_id"])
                continue
            require(not open_calls, "tool_calls must be followed by tool messages")
            for call in message.get("tool_calls") or ():
                open_calls.add(call["id"])
                require(self.in_call.items() <= call.items(), "Missing a thought_signature")
            if open_calls:
                require(self.in_message.items() <= message.items(), "Reasoning must be passed back")
        require(body.get("tools") != [], "[] is too short - 'tools'")
        self.check(request)
        tools = [] if body.get("tool_choice") == "none" else body.get("tools", [])
        return Asked(
            body["messages"][0]["content"],
            [tool["function"]["name"] for tool in tools],
            sum(message["role"] == "tool" for message in body["messages"]),
            body.get("max_tokens") or body.get("max_completion_tokens"),
            body.get("response_format", {}).get("json_schema", {}).get("schema"),
        )

    def check(self, request):
        """One provider's further rules."""

    def write(self, text, calls):
        thinking = "" if self.in_message or self.in_call else f"<think>{THOUGHT}</think>\n"
        message = {"role": "assistant", "content": thinking + text, **self.in_message}
        if calls:
            functions = ({"name": name, "arguments": json.dumps(given)} for name, given in calls)
            message["tool_calls"] = [
                {"id": f"call{n}", "type": "function", "function": function, **self.in_call}
                for n, function in enumerate(functions)
            ]
        reason = "length" if self.is_cut else "tool_calls" if calls else "stop"
        counts = dict(zip(("prompt_tokens", "completion_tokens"), TOKENS, strict=True))
        return {
            "id": "chat",
            "object": "chat.completion",
            "created": 0,
            "model": "model",
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": counts | {"total_tokens": sum(TOKENS)},
        }


class DeepSeek(Chat):
    """api-docs.deepseek.com/guides/thinking_mode, as quoted in mnfst/modelparams.dev#29."""

    settings: ClassVar = {
        "MODEL": "deepseek/deepseek-v4-pro",
        "DEEPSEEK_API_KEY": KEY,
        "DEEPSEEK_BASE_URL": "{url}/v1",
    }
    key = KEY
    in_message: ClassVar = {"reasoning_content": THOUGHT}


class OpenRouter(Chat):
    """Gemini behind a gateway wants its signatures back: crewAIInc/crewAI#5878."""

    settings: ClassVar = {
        "MODEL": "openrouter/google/gemini-3.5-flash",
        "OPENROUTER_API_KEY": KEY,
        "OPENROUTER_BASE_URL": "{url}/v1",
    }
    key = KEY
    in_message: ClassVar = {
        "reasoning": THOUGHT,
        "reasoning_details": [{"type": "reasoning.encrypted", "data": SIGNATURE}],
    }

    def check(self, request):
        require(request.json["model"] == "google/gemini-3.5-flash", "Not a valid model ID")


class Gateway(Chat):
    """The same through OPENAI_BASE_URL, with signatures where Google's own Chat API puts them."""

    settings: ClassVar = {"MODEL": "openai/google/gemini-3.5-flash", "OPENAI_BASE_URL": "{url}/v1"}
    in_call: ClassVar = {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
    check = OpenRouter.check


class LiteLlm(Chat):
    settings: ClassVar = {
        "MODEL": "together_ai/deepseek-ai/DeepSeek-V3",
        "TOGETHER_API_KEY": KEY,
        "TOGETHER_AI_API_BASE": "{url}/v1",
    }
    key = KEY


class AzureDeployment(Chat):
    """One deployment, under a name that says nothing of its model."""

    settings: ClassVar = {
        "MODEL": "azure/research",
        "AZURE_API_KEY": KEY,
        "AZURE_API_VERSION": "2025-04-01-preview",
        "AZURE_ENDPOINT": "{url}/openai/deployments/research",
    }
    path = "/openai/deployments/research/chat/completions"

    def check(self, request):
        require(request.headers.get("api-key") == KEY, "Access denied", 401)
        require(request.query == {"api-version": "2025-04-01-preview"}, "Resource not found", 404)


class OpenAi(Provider):
    """The Responses API, after the OpenAI SDK's ResponseCreateParams."""

    settings: ClassVar = {
        "MODEL": "gpt-6-astra",
        "OPENAI_API_KEY": KEY,
        "OPENAI_BASE_URL": "{url}/v1",
    }
    root = "/v1"
    REASONING: ClassVar = {"type": "reasoning", "id": "rs", "summary": []}

    def read(self, request):
        require(request.headers.get("authorization") == f"Bearer {KEY}", "Incorrect API key", 401)
        body = request.json
        # bolna-ai/bolna#1019 and BerriAI/litellm#34569. The real one refuses only with tools.
        require(
            request.path != f"{self.root}/chat/completions",
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
            "To use function tools, use /v1/responses.",
        )
        require(request.path == f"{self.root}/responses", "Not Found", 404)
        require("max_tokens" not in body, "Unknown parameter: 'max_tokens'")
        kinds = [item.get("type") for item in body["input"]]
        for n, item in enumerate(body["input"]):
            if kinds[n] == "function_call":
                require(kinds[n - 1] in ("reasoning", "function_call"), "Missing its 'reasoning'")
            if kinds[n] == "reasoning":  # What is not stored travels encrypted.
                require(item.get("encrypted_content") == SIGNATURE, "Item not found", 404)
        ids = [
            [item["call_id"] for item in body["input"] if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        ]
        require(ids[0] == ids[1], "No tool output found for function call")
        for tool in body.get("tools", ()):
            schema = tool["parameters"]
            is_whole = set(schema["required"]) == set(schema["properties"])
            require(tool.get("strict") is False or is_whole, "'required' must include every key")
        require("reasoning.encrypted_content" in body["include"], "The reasoning would be lost")
        tools = [] if body.get("tool_choice") == "none" else body.get("tools", [])
        return Asked(
            body.get("instructions", ""),
            [tool["name"] for tool in tools],
            len(ids[1]),
            body.get("max_output_tokens"),
            body.get("text", {}).get("format", {}).get("schema"),
        )

    def write(self, text, calls):
        thought = [{"type": "reasoning_text", "text": THOUGHT}]
        output = [self.REASONING | {"encrypted_content": SIGNATURE, "content": thought}]
        for n, (name, given) in enumerate(calls):
            call = {"call_id": f"call{n}", "name": name, "arguments": json.dumps(given)}
            output.append({"type": "function_call", "id": f"fc{n}", **call})
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append({"type": "message", "role": "assistant", "content": content})
        return {
            "output": output,
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if self.is_cut else None,
            "usage": dict(zip(("input_tokens", "output_tokens"), TOKENS, strict=True)),
        }


class Azure(OpenAi):
    settings: ClassVar = {
        "MODEL": "azure/gpt-6-astra",
        "AZURE_API_KEY": KEY,
        "AZURE_ENDPOINT": "{url}/openai/v1",
    }
    root = "/openai/v1"


class Anthropic(Provider):
    """The Messages API, after the Anthropic SDK's MessageCreateParams."""

    settings: ClassVar = {
        "MODEL": "anthropic/claude-fable-5-1",
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": "{url}",
    }
    THINKING: ClassVar = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}

    def read(self, request):
        require(request.path == "/v1/messages", "Not Found", 404)
        require(request.headers.get("x-api-key") == KEY, "invalid x-api-key", 401)
        require("anthropic-version" in request.headers, "anthropic-version: header is required")
        body, results = request.json, 0
        require("max_tokens" in body, "max_tokens: Field required")
        # The limit that the API's own errors quote.
        strict = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
        require(json.dumps(strict).count('"anyOf"') <= 16, "Too many parameters with union types")
        messages = body["messages"]
        # CrewAI's handle_max_iterations_exceeded.
        require(messages[-1]["role"] == "user", "This model does not support prefill")
        for n, message in enumerate(messages):
            if calls := _ids(message, "tool_use", "id"):
                # anomalyco/opencode#6176. By its #48637, the block is bound to what came before.
                require(message["content"][0] == self.THINKING, "Expected `thinking`")
                require(body.get("tools"), "Requests with `tool_use` blocks must define `tools`")
                answered = _ids(messages[n + 1], "tool_result", "tool_use_id")
                require(answered == calls, "`tool_use` ids without `tool_result` blocks")
                results += len(calls)
        system = body.get("system", "")
        tools = [] if body.get("tool_choice") == {"type": "none"} else body.get("tools", [])
        return Asked(
            system if isinstance(system, str) else system[0]["text"],
            [tool["name"] for tool in tools],
            results,
            body["max_tokens"],
            body.get("output_config", {}).get("format", {}).get("schema"),
        )

    def write(self, text, calls):
        content = [self.THINKING, *([{"type": "text", "text": text}] if text else [])]
        for n, (name, given) in enumerate(calls):
            content.append({"type": "tool_use", "id": f"toolu{n}", "name": name, "input": given})
        return {
            "id": "msg",
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": "max_tokens" if self.is_cut else "tool_use" if calls else "end_turn",
            "usage": {
                "input_tokens": TOKENS[0] - 300,
                "cache_read_input_tokens": 200,
                "cache_creation_input_tokens": 100,
                "output_tokens": TOKENS[1],
            },
        }


def _ids(message, kind, field):
    blocks = message["content"] if isinstance(message["content"], list) else ()
    return [block[field] for block in blocks if block["type"] == kind]


class Gemini(Provider):
    """generateContent, after google-genai's types."""

    settings: ClassVar = {
        "MODEL": "gemini/gemini-flash-latest",
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": "{url}",
    }

    def read(self, request):
        wanted = "/v1beta/models/gemini-flash-latest:generateContent"
        require(request.path == wanted, "Not Found", 404)
        require(request.headers.get("x-goog-api-key") == KEY, "API_KEY_INVALID")
        body, results = request.json, 0
        contents = body["contents"]
        for n, content in enumerate(contents):
            require(content["role"] in ("user", "model"), "Please use a valid role")
            if calls := [part for part in content["parts"] if "functionCall" in part]:
                # The API's own error, and crewAIInc/crewAI#5878.
                signature = calls[0].get("thoughtSignature")
                require(signature == SIGNATURE, "Function call is missing a thought_signature")
                answers = [part for part in contents[n + 1]["parts"] if "functionResponse" in part]
                require(len(answers) == len(calls), "One function response part for each call")
                results += len(calls)
        functions = [f for tool in body.get("tools", ()) for f in tool["functionDeclarations"]]
        # `parameters` takes a subset of OpenAPI, and only `parametersJsonSchema` a JSON Schema.
        subset = json.dumps([function.get("parameters") for function in functions])
        require("additionalProperties" not in subset, 'Unknown name "additionalProperties"')
        mode = body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode")
        options = body.get("generationConfig", {})
        return Asked(
            body["systemInstruction"]["parts"][0]["text"] if "systemInstruction" in body else "",
            [] if mode == "NONE" else [function["name"] for function in functions],
            results,
            options.get("maxOutputTokens"),
            options.get("responseJsonSchema"),
        )

    def write(self, text, calls):
        parts = [{"functionCall": {"name": name, "args": given}} for name, given in calls]
        parts = parts or [{"text": text}]
        parts[0]["thoughtSignature"] = SIGNATURE
        content = {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, *parts]}
        reason = "MAX_TOKENS" if self.is_cut else "STOP"
        return {
            "candidates": [{"content": content, "finishReason": reason}],
            "usageMetadata": {
                "promptTokenCount": TOKENS[0],
                "candidatesTokenCount": TOKENS[1] - 100,
                "thoughtsTokenCount": 100,
            },
        }


class Bedrock(Provider):
    """Converse. botocore validates each request against AWS's own description of the API."""

    MODEL = "us.anthropic.claude-opus-4-5-20251101-v1:0"
    settings: ClassVar = {
        "MODEL": f"bedrock/{MODEL}",
        "AWS_ACCESS_KEY_ID": "AKIDTEST",
        "AWS_SECRET_ACCESS_KEY": KEY,
        "AWS_DEFAULT_REGION": "us-west-2",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": "{url}",
    }
    THINKING: ClassVar = {
        "reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}
    }

    def __init__(self):
        from botocore.session import Session

        super().__init__()
        service = Session().get_service_model("bedrock-runtime")
        self.shape = service.operation_model("Converse").input_shape

    def read(self, request):
        from botocore.validate import ParamValidator

        require(request.path == f"/model/{self.MODEL.replace(':', '%3A')}/converse", "What?", 404)
        signed = request.headers.get("authorization", "")
        is_signed = "Credential=AKIDTEST/" in signed and "/us-west-2/bedrock/aws4_request" in signed
        require(is_signed, "UnrecognizedClientException", 403)
        body, results = request.json, 0
        report = ParamValidator().validate(body | {"modelId": self.MODEL}, self.shape)
        require(not report.has_errors(), report.generate_report())
        messages = body["messages"]
        for n, message in enumerate(messages):
            require(message["role"] == ("user", "assistant")[n % 2], "Roles must alternate")
            if calls := [b["toolUse"]["toolUseId"] for b in message["content"] if "toolUse" in b]:
                require(message["content"][0] == self.THINKING, "Expected `thinking`")
                # LiteLLM's converse_transformation.py, and the API's own error.
                require("toolConfig" in body, "The toolConfig field must be defined")
                answers = [b["toolResult"] for b in messages[n + 1]["content"] if "toolResult" in b]
                require([a["toolUseId"] for a in answers] == calls, "Expected toolResult blocks")
                results += len(calls)
        format = body.get("outputConfig", {}).get("textFormat")
        return Asked(
            body["system"][0]["text"] if "system" in body else "",
            [tool["toolSpec"]["name"] for tool in body.get("toolConfig", {}).get("tools", ())],
            results,
            body.get("inferenceConfig", {}).get("maxTokens"),
            format and json.loads(format["structure"]["jsonSchema"]["schema"]),
        )

    def write(self, text, calls):
        content = [self.THINKING, {"text": text}]
        for n, (name, given) in enumerate(calls):
            content.append({"toolUse": {"toolUseId": f"use{n}", "name": name, "input": given}})
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": "max_tokens" if self.is_cut else "tool_use" if calls else "end_turn",
            "usage": dict(zip(("inputTokens", "outputTokens"), TOKENS, strict=True)),
        }


class Ollama(Provider):
    """/api/chat, after the ollama package's types."""

    settings: ClassVar = {"MODEL": "ollama/qwen3:4b", "OLLAMA_HOST": "{url}"}

    def read(self, request):
        body = request.json
        # ollama/ollama#17889 and #17944. The real one cuts the prompt in silence instead.
        window = body.get("options", {}).get("num_ctx", 4096)
        require(window > 4096 and body.get("truncate") is False, "A prompt could be cut")
        require(request.path == "/api/chat", "404 page not found", 404)
        require(body.get("stream") is False, "The reply would be a stream")
        for message in body["messages"]:
            for call in message.get("tool_calls", ()):
                require(isinstance(call["function"]["arguments"], dict), "Arguments are an object")
                require(message.get("thinking") == THOUGHT, "The thinking was dropped")
        return Asked(
            body["messages"][0]["content"],
            [tool["function"]["name"] for tool in body.get("tools", ())],
            sum(message["role"] == "tool" for message in body["messages"]),
            body["options"].get("num_predict"),
            body.get("format"),
        )

    def write(self, text, calls):
        message = {"role": "assistant", "content": text, "thinking": THOUGHT}
        if calls:
            message["tool_calls"] = [{"function": {"name": n, "arguments": a}} for n, a in calls]
        return {
            "message": message,
            "done_reason": "length" if self.is_cut else "stop",
            "prompt_eval_count": TOKENS[0],
            "eval_count": TOKENS[1],
        }


#: One for each wire format.
FORMATS = [Chat, OpenAi, Anthropic, Gemini, Bedrock, Ollama]
PROVIDERS = [*FORMATS, Azure, AzureDeployment, DeepSeek, OpenRouter, Gateway, LiteLlm]
