package standin

import (
	"bytes"
	"io"
)

func (t turn) anthropic() {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": Reply}, "end_turn"
	if name, arguments := t.shellCall(t.has("type", "tool_result")); name != "" {
		block = object{"type": "tool_use", "id": t.id("toolu"), "name": name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	t.event(object{"type": "message_start", "message": object{
		"id": t.id("msg"), "type": "message", "role": "assistant", "model": "stand-in", "content": []any{}, "usage": usage,
	}})
	t.event(object{"type": "content_block_start", "index": 0, "content_block": block})
	t.event(object{"type": "content_block_delta", "index": 0, "delta": delta})
	t.event(object{"type": "content_block_stop", "index": 0})
	t.event(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
	t.event(object{"type": "message_stop"})
}

func (t turn) responses() {
	item := object{"type": "message", "id": t.id("msg"), "role": "assistant", "content": []object{{"type": "output_text", "text": Reply}}}
	hasRun := t.has("type", "function_call_output") || t.has("type", "custom_tool_call_output")
	if name, arguments := t.shellCall(hasRun); name != "" {
		item = object{"type": "function_call", "call_id": t.id("call"), "name": name, "arguments": encode(arguments)}
	} else if !hasRun && t.has("name", "exec") {
		// Codex's own models get one tool, which runs JavaScript that calls the others.
		script := "text(await tools.exec_command(" + encode(object{"cmd": t.command}) + "))"
		item = object{"type": "custom_tool_call", "call_id": t.id("call"), "name": "exec", "input": script}
	}
	t.event(object{"type": "response.created", "response": object{"id": t.id("resp")}})
	t.event(object{"type": "response.output_item.done", "item": item})
	t.event(object{"type": "response.completed", "response": object{
		"id": t.id("resp"), "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
	}})
}

func (t turn) chat() {
	message, finish := object{"role": "assistant", "content": Reply}, "stop"
	if name, arguments := t.shellCall(t.has("role", "tool")); name != "" {
		call := object{"index": 0, "id": t.id("call"), "type": "function", "function": object{"name": name, "arguments": encode(arguments)}}
		message, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	completion := func(kind, member string) object {
		return object{
			"id": t.id("chat"), "object": kind, "created": 1, "model": "stand-in",
			"choices": []object{{"index": 0, member: message, "finish_reason": finish}},
			"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
		}
	}
	if !bytes.Contains(t.body, []byte(`"stream":true`)) {
		t.whole(completion("chat.completion", "message"))
		return
	}
	t.event(completion("chat.completion.chunk", "delta"))
	_, _ = io.WriteString(t.w, "data: [DONE]\n\n")
}

func (t turn) gemini() object {
	part := object{"text": Reply}
	if name, arguments := t.shellCall(bytes.Contains(t.body, []byte(`"functionResponse":`))); name != "" {
		part = object{"functionCall": object{"name": name, "args": arguments}}
	}
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
}
