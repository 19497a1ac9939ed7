"""A provider plugin to start from. See ../writing.md for the protocol.

IT ISOLATES NOTHING. A sandbox is a folder below the plugin's data folder. File calls take that folder for "/",
but a command only starts there: it runs on this machine, with all your rights.
"""

import base64
import codecs
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from datetime import datetime, timezone
from pathlib import Path

FAILED, NOT_FOUND, UNSUPPORTED, QUOTA, NO_METHOD = -32000, -32002, -32003, -32004, -32601

SANDBOXES = Path(os.environ["ABX_PROVIDER_DATA_DIR"]).resolve() / "sandboxes"
config = {}
methods = {}
sending = threading.Lock()


class Refusal(Exception):
    def __init__(self, code, message, sdk_code=None):
        self.error = {"code": code, "message": message, "data": {"sdk_code": sdk_code}}


def method(name):
    """Serves a function under that name. Each takes **_, since a host may send more than it knows."""
    return lambda function: methods.setdefault(name, function)


def send(**message):
    with sending:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


@method("initialize")
def initialize(**hello):
    config.update(hello["config"])
    SANDBOXES.mkdir(exist_ok=True)
    # With no "features" here, those of the manifest count.
    return {"protocol": "epp/1", "plugin": {"name": "example", "version": "1.0.0"}}


@method("shutdown")
def shutdown(**_):
    """Nothing to do: the process ends with its stdin."""


# Sandboxes. Each agentbox command starts a new process of the plugin, so all state is on disk.


def folder(sandbox_id):
    if not re.fullmatch(r"[0-9a-f]{12}", sandbox_id):
        raise Refusal(NOT_FOUND, f"there is no sandbox {sandbox_id}", "E2009")
    return SANDBOXES / sandbox_id


def save(state):
    draft = folder(state["sandbox_id"]) / secrets.token_hex(8)
    draft.write_text(json.dumps(state))
    draft.replace(draft.with_name("state.json"))


def load(sandbox_id):
    try:
        state = json.loads((folder(sandbox_id) / "state.json").read_text())
    except FileNotFoundError:
        raise Refusal(NOT_FOUND, f"there is no sandbox {sandbox_id}", "E2009") from None
    if state["ends"] < time.time():
        kill(sandbox_id)
        raise Refusal(NOT_FOUND, f"the sandbox {sandbox_id} has timed out", "E2009")
    return state


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


@method("sandbox.create")
def create(template, timeout, metadata, envs, cpu=None, memory=None, **_):
    if template != "base":
        raise Refusal(NOT_FOUND, "the only template is base", "E2001")
    if cpu or memory:
        raise Refusal(UNSUPPORTED, "it cannot limit CPU or memory")
    if len(list_sandboxes()["sandboxes"]) >= config["max_sandboxes"]:
        raise Refusal(QUOTA, "max_sandboxes is reached")
    sandbox_id, now = secrets.token_hex(6), time.time()
    (folder(sandbox_id) / "root").mkdir(parents=True)
    save({"sandbox_id": sandbox_id, "metadata": metadata, "envs": envs, "began": now, "ends": now + timeout})
    return get(sandbox_id)


@method("sandbox.get")
def get(sandbox_id, **_):
    state = load(sandbox_id)
    times = {"created_at": iso(state["began"]), "expires_at": iso(state["ends"])}
    return {"sandbox_id": sandbox_id, "template": "base", "status": "running", "metadata": state["metadata"], **times}


@method("sandbox.list")
def list_sandboxes(**_):
    records = []
    for path in SANDBOXES.iterdir():
        try:
            records.append(get(path.name))
        except Refusal:
            pass  # it has just ended, or is still being made
    return {"sandboxes": records}


@method("sandbox.set_timeout")
def set_timeout(sandbox_id, timeout, **_):
    save({**load(sandbox_id), "ends": time.time() + timeout})


@method("sandbox.kill")
def kill(sandbox_id, **_):
    shutil.rmtree(folder(sandbox_id), ignore_errors=True)


# Files


def locate(sandbox_id, path):
    load(sandbox_id)
    root = folder(sandbox_id) / "root"
    place = root / os.path.normpath("/" + path).lstrip("/")
    if not place.resolve().is_relative_to(root):
        raise Refusal(FAILED, f"{path} is a link that leads out of the sandbox", "E4002")
    return place


@method("files.stat")
def stat(sandbox_id, path, **_):
    place = locate(sandbox_id, path)
    kind, found = "dir" if place.is_dir() else "file", place.stat()
    return {"name": place.name, "path": path, "type": kind, "size": found.st_size, "mtime": iso(found.st_mtime)}


@method("files.list")
def list_files(sandbox_id, path, **_):
    # EPP has no way to describe a link.
    names = sorted(child.name for child in locate(sandbox_id, path).iterdir() if not child.is_symlink())
    return {"entries": [stat(sandbox_id, os.path.join(path, name)) for name in names]}


@method("files.read")
def read(sandbox_id, path, offset=0, length=-1, **_):
    with locate(sandbox_id, path).open("rb") as file:
        file.seek(offset)
        content = file.read(length)
    return {"content_b64": base64.b64encode(content).decode(), "size": len(content)}


@method("files.write")
def write(sandbox_id, path, content_b64, append=False, mode=None, **_):
    place = locate(sandbox_id, path)
    with place.open("ab" if append else "wb") as file:
        file.write(base64.b64decode(content_b64))
    if mode:
        place.chmod(mode)


@method("files.mkdir")
def mkdir(sandbox_id, path, **_):
    locate(sandbox_id, path).mkdir(parents=True, exist_ok=True)


@method("files.move")
def move(sandbox_id, source, destination, **_):
    locate(sandbox_id, source).replace(locate(sandbox_id, destination))


@method("files.remove")
def remove(sandbox_id, path, **_):
    place = locate(sandbox_id, path)
    if place.is_dir() and not place.is_symlink():
        shutil.rmtree(place)
    else:
        place.unlink()


# Commands. They stay in the plugin's process group, which agentbox kills at the end.


def spawn(sandbox_id, cmd, args, env, cwd, user, **_):
    if user:
        raise Refusal(UNSUPPORTED, "it cannot run a command as another user")
    env = {"PATH": os.environ["PATH"], "HOME": str(locate(sandbox_id, "/")), **load(sandbox_id)["envs"], **env}
    # Never let a command inherit stdin or stdout: they carry the protocol.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # The shell gives a missing program its usual message and status.
    return subprocess.Popen(["/bin/sh", "-c", 'exec "$@"', "sh", cmd, *args], cwd=locate(sandbox_id, cwd), env=env, **pipes)


@method("exec.run")
def run(timeout, stdin="", **command):
    process = spawn(**command)
    try:
        stdout, stderr = process.communicate(stdin.encode(), timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise Refusal(FAILED, "the command timed out", "E3001") from None
    return {"exit_code": process.returncode, "stdout": stdout.decode(errors="replace"), "stderr": stderr.decode(errors="replace")}


@method("exec.start")
def start(timeout, **command):
    process = spawn(**command)
    process.stdin.close()
    process_id = str(process.pid)

    def relay(stream):
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a read may end inside a character
        while data := getattr(process, stream).read1():
            send(method="exec.output", params={"process_id": process_id, "stream": stream, "data": decoder.decode(data)})

    def supervise():
        ends = time.monotonic() + timeout
        for thread in [in_background(relay, "stdout"), in_background(relay, "stderr"), in_background(process.wait)]:
            thread.join(max(0, ends - time.monotonic()))
        process.kill()
        send(method="exec.exit", params={"process_id": process_id, "exit_code": process.wait()})

    in_background(supervise)
    return {"process_id": process_id}


# The protocol


def in_background(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


def answer(request):
    params = request["params"]
    try:
        if request["method"] not in methods:
            raise Refusal(NO_METHOD, "no such method")
        return {"result": methods[request["method"]](**params) or {}}
    except Refusal as refusal:
        return {"error": refusal.error}
    except OSError as error:
        subject = params.get("path") or params.get("source") or params.get("cwd")
        sdk_code = {FileNotFoundError: "E4001", PermissionError: "E4002"}.get(type(error))
        return {"error": Refusal(FAILED, f"{subject}: {error.strerror}", sdk_code).error}
    except Exception as error:  # a call with no answer would keep its caller waiting
        return {"error": Refusal(FAILED, repr(error)).error}


for line in sys.stdin.buffer:
    message = json.loads(line)
    if "id" in message:  # $/cancel has none, and may be ignored
        in_background(lambda request: send(id=request["id"], **answer(request)), message)
os._exit(0)  # with no wait for the threads
