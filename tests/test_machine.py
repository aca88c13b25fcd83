import os

import pytest

from agent import machine
from agent.settings import Settings

GB = 2**30
V2 = "0::/pod/box\n"
V1 = "4:memory:/pod/box\n3:cpu,cpuacct:/pod/box\n"


@pytest.mark.parametrize(
    ("membership", "files", "jobs"),
    [
        ("", {}, 16),
        (V2, {"pod/box/cpu.max": "max 100000", "pod/box/memory.max": "max"}, 16),
        (V2, {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        (
            V2,
            {
                "memory.max": 9 * GB,
                "memory.current": 8 * GB,
                "memory.stat": f"inactive_file {3 * GB}",
            },
            2,
        ),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": -1, "cpu,cpuacct/cpu.cfs_period_us": 1000}, 16),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": 500, "cpu,cpuacct/cpu.cfs_period_us": 1000}, 1),
        (
            V1,
            {
                "memory/pod/memory.limit_in_bytes": GB,
                "memory/pod/memory.usage_in_bytes": 0,
                "memory/pod/memory.stat": "total_inactive_file 0",
            },
            1,
        ),
    ],
)
def test_the_default_jobs_heed_affinity_and_a_containers_limits(
    tmp_path, monkeypatch, membership, files, jobs
):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    memory = machine.psutil.virtual_memory()._replace(available=512 * GB)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {*range(16)}, raising=False)
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert Settings().jobs == jobs
