"""Behaves as `vllm serve` does from outside: it prints, becomes healthy, and answers."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

from tests.scripted import Raw, refusal, scripted

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["serve"])
parser.add_argument("model")
parser.add_argument("--host", choices=["127.0.0.1"], required=True)
parser.add_argument("--port", type=int)
parser.add_argument("--max-model-len", type=int)
parser.add_argument("--enable-prefix-caching", action="store_true", required=True)
options = parser.parse_args()

key = os.environ["VLLM_API_KEY"]
Path(os.environ["VLLM_STAND_IN_REPORT"]).write_text(json.dumps({"pid": os.getpid(), **os.environ}))
print(f"Loading weights, with {key}", flush=True)
if options.model == "too-large":
    sys.exit("CUDA out of memory")
if options.model == "never-ready":
    time.sleep(600)

card = {"id": options.model, "owned_by": "vllm", "max_model_len": options.max_model_len}
with scripted(
    lambda prompt, sample: f"answer {sample}",
    port=options.port,
    listing=Raw(200, {"data": [card]}),
    quirk=lambda request: None if request.key == key else refusal(401, "Unauthorized"),
):
    time.sleep(600)
