"""The environment of a child: what provers, compilers and builds need, and what the user adds.

A prover runs the code in the files that it checks, so whatever it inherits is open to that code.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

_NEEDED = {
    "any program": """PATH HOME USER LOGNAME SHELL TERM TZ TZDIR TMPDIR TMP TEMP NO_COLOR
        LANG LANGUAGE LC_* LOCALE_ARCHIVE XDG_*_HOME XDG_*_DIRS XDG_RUNTIME_DIR""",
    "the loader": """LD_LIBRARY_PATH LD_PRELOAD DYLD_*_PATH GLIBC_TUNABLES MALLOC_ARENA_MAX
        NIX_LD NIX_LD_LIBRARY_PATH""",
    "Python": "PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONUTF8 VIRTUAL_ENV CONDA_PREFIX",
    "compilers": """CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH
        CPLUS_INCLUDE_PATH LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
        MACOSX_DEPLOYMENT_TARGET CONDA_BUILD_SYSROOT NIX_CFLAGS_COMPILE NIX_LDFLAGS""",
    "downloads": """HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy
        no_proxy SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
        GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_EXEC_PATH""",
    "Lean": "LEAN LEAN_* LAKE LAKE_* ELAN ELAN_* MATHLIB_CACHE_DIR MATHLIB_NO_CACHE_ON_UPDATE",
    "Isabelle": """ISABELLE_* USER_HOME ML_* POLYML_* AFP AFP_BASE JAVA_HOME JAVA_TOOL_OPTIONS
        E_HOME VAMPIRE_HOME SPASS_HOME ZIPPERPOSITION_HOME Z3_* CVC4_* CVC5_*""",
    "vLLM": """VLLM_* HF_* TRANSFORMERS_* TOKENIZERS_PARALLELISM CUDA_* NVIDIA_* NCCL_* TORCH_*
        PYTORCH_* TRITON_* ROCM_* HIP_* ROCR_* HSA_* OMP_* MKL_*""",
}
_PATTERNS = " ".join(_NEEDED.values()).split()

# A family such as LAKE_* or HF_* has secrets among its members.
_SECRET_NAME = re.compile(r"KEY|TOKEN(?!IZER)|SECRET|PASS|PWD|CRED|AUTH|COOKIE|_PAT$", re.I)
_SECRET_VALUE = re.compile(
    r"://[^/\s]*@|^[^/\s:@]+:[^/\s@]*@|(key|token|secret|passw(or)?d|sig)=", re.I
)
"""A login in a URL, with or without its scheme, or a secret among options."""

_choices: list[tuple[Collection[str], str | None]] = []


@contextmanager
def passing(names: Collection[str], key_variable: str | None) -> Iterator[None]:
    """The children that start meanwhile get these variables too, whatever they hold.

    The one with the model's key counts as a secret, whatever it is called.
    """
    _choices.append(choice := (names, key_variable))
    try:
        yield
    finally:
        _choices.remove(choice)


def inherited() -> dict[str, str]:
    added = {name for names, _ in [*_choices] for name in names}
    keys = {key_variable for _, key_variable in [*_choices]}
    return {
        name: value
        for name, value in os.environ.items()
        if name in added or (_is_needed(name) and not (name in keys or _is_secret(name, value)))
    }


def _is_needed(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _PATTERNS)


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))
