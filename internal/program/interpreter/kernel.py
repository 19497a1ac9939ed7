"""Runs the requests on stdin, one line of JSON each, in one namespace. See exchange.go for the replies."""

import sys

# A file such as json.py in the working folder is for the code alone.
search_path, sys.path = sys.path, [entry for entry in sys.path if entry]

import ast
import json
import linecache
import os
import signal
import traceback
import types

sys.path = search_path


def evaluate(code, name, scope):
    """Returns the value of the last statement, if that is an expression."""
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    flags = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
    tree = compile(code, name, "exec", flags | ast.PyCF_ONLY_AST)
    parts = [(tree, "exec")]
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        parts.append((ast.Expression(tree.body.pop().value), "eval"))
    for part in [compile(node, name, mode, flags) for node, mode in parts]:
        value = eval(part, scope)
        if part.co_flags & 0x80:  # CO_COROUTINE: it has an await
            import asyncio

            value = asyncio.run(value)
    return value


def run(request, name, scope):
    """Returns the text and the exit code."""
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            value = evaluate(request["code"], name, scope)
            return "" if value is None else repr(value), 0
        finally:
            signal.signal(signal.SIGINT, ignore)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return "", int(stop.code or 0) & 255
        print(stop.code, file=sys.__stderr__)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames, file=sys.__stderr__)
    return "", 1


def ignore(*_):
    """Unlike SIG_IGN, a handler is not inherited by other programs."""


def serve():
    signal.signal(signal.SIGINT, ignore)
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    stdout, stderr = (os.fdopen(os.dup(fd), "w", encoding="ascii") for fd in (1, 2))
    pid = os.getpid()
    main = sys.modules["__main__"] = types.ModuleType("__main__")

    for number, line in enumerate(requests, 1):
        request = json.loads(line)
        mark, env = request["mark"], request["env"] or {}
        for stream in (stdout, stderr):
            print(mark, end="", file=stream, flush=True)
        sys.path_importer_cache.clear()  # modules may have been written since
        before = {name: os.environ.get(name) for name in env}
        os.environ.update(env)
        text, status = run(request, "<code %d>" % number, vars(main))
        if os.getpid() != pid:  # the code has forked
            os._exit(status)
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        print(mark, status, " ", sep="", end="", file=stdout, flush=True)
        stdout.buffer.write(text.encode("utf-8", "replace"))
        print(mark, end="", file=stdout, flush=True)
        print(mark * 2, end="", file=stderr, flush=True)


serve()
