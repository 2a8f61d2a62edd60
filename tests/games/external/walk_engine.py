"""An engine with only the essentials, which misbehaves on request: walk_engine.py [FAULT].

A level is "GOAL LIMIT". Move k walks k + 1 steps, and the attempt that stops on the goal wins.
A fault strikes the attempt with the seed UNLUCKY, at its second move.
"""

import base64
import json
import os
import sys
import time

UNLUCKY = 2**64 - 3
FAULT = sys.argv[1] if len(sys.argv) > 1 else ""
HELLO = {
    "protocol": 2 if FAULT == "future" else 1,
    "rules_version": 3,
    "level_suffixes": [".WALK"],
    "binary_levels": FAULT == "binary",
    "layers": [{"name": "walker", "size": 2}],
    "counters": [{"name": "seed_digits"}, {"name": "held"}, {"name": "process"}],
}
attempts = {}


def state(attempt):
    goal, place = attempt["goal"], attempt["place"]
    playing = attempt["played"] < attempt["limit"] or FAULT == "endless"
    status = "won" if place == goal else "playing" if playing else "out_of_moves"
    shown = {
        "status": status,
        "legal": list(range(min(2, goal - place))) if status == "playing" else [],
        "board": [int(cell == place) for cell in range(goal + 1)],
        "counters": [attempt["seed"] % 10**9, len(attempts), os.getpid()],
    }
    return misbehave(shown) if (attempt["seed"], attempt["played"]) == (UNLUCKY, 2) else shown


def misbehave(shown):
    if FAULT == "crash" or (FAULT == "crowd" and len(attempts) > 1):
        print("the walker \x1b[31mfell", file=sys.stderr, flush=True)
        os._exit(7)
    elif FAULT == "hang":
        time.sleep(60)
    elif FAULT == "chatter":
        print("Debug: walking")
    elif FAULT == "twice":
        print('{"id": 1}')
    elif FAULT == "flood":
        while True:
            sys.stdout.write("0" * 2**16)
    elif FAULT == "refuse":
        raise ValueError("no such path")
    elif FAULT == "range":
        shown["board"][0] = 2
    elif FAULT == "noisy":
        print("a long remark\n" * 50_000, file=sys.stderr)
    return shown


def read_level(request):
    text = request["level"]
    if FAULT == "binary":
        return list(base64.b64decode(text))
    if text == "crash":
        sys.exit("cannot cope")
    return [int(word) for word in text.split()]


def answer(request):
    if request["op"] == "hello":
        return HELLO
    if request["op"] == "level":
        goal, limit = read_level(request)
        if FAULT == "deaf":
            print(json.dumps({"id": request["id"], "move_limit": 9, "rows": 1, "columns": 9}))
            sys.stdout.flush()
            time.sleep(60)
        return {"move_limit": limit, "rows": 1, "columns": goal + 1}
    if request["op"] == "free":
        for number in request["attempts"]:
            del attempts[number]
        return {}
    if request["op"] == "reset":
        start = {"goal": read_level(request)[0], "limit": request["move_limit"]}
        for number, seed in zip(request["attempts"], request["seeds"], strict=True):
            attempts[number] = start | {"seed": int(seed), "place": 0, "played": 0}
    else:
        for number, move in zip(request["attempts"], request["moves"], strict=True):
            attempts[number]["place"] += move + 1
            attempts[number]["played"] += 1
    return {"states": [state(attempts[number]) for number in request["attempts"]]}


if FAULT == "windows":
    sys.stdout.reconfigure(encoding="utf-8", newline="\r\n")
    print("[UnityMemory] Configuration Parameters\n\n\N{ZERO WIDTH NO-BREAK SPACE}", end="")
for line in sys.stdin:
    request = json.loads(line)
    try:
        fields = answer(request)
    except ValueError as error:
        fields = {"error": str(error)}
    print(json.dumps({"id": request["id"], "error": ""} | fields), flush=True)
if FAULT == "linger":
    time.sleep(60)
