"""A cached kernel follows what it takes from other files, and is otherwise not compiled again."""

import subprocess
import sys

FILES = {
    "sizes.py": "STEP = 1\nFIRST = 10\n",
    "kinds.py": "from enum import IntEnum\nfrom sizes import FIRST\nclass Kind(IntEnum):\n    WORD = FIRST\n",
    "spans.py": "from collections import namedtuple\nSpan = namedtuple('Span', 'start end')\n",
    "cells.py": "import numpy as np\nCELL = np.dtype('i4')\n",
    "inner.py": "from harness.api import kernel\nfrom sizes import STEP\n"
    "@kernel\ndef step(x):\n    return x + STEP + 100\n",
    "outer.py": "import inner\nfrom harness.api import kernel\nfrom kinds import Kind\nfrom cells import CELL\n"
    "@kernel\ndef total(span):\n    return inner.step(span.start) + Kind.WORD.value + int(CELL.type(0.5) * 2)\n",
}


def test_a_kernel_is_compiled_again_when_another_file_changes(tmp_path):
    def call():
        code = (
            "from outer import total; from spans import Span; "
            "print(total(Span(start=0, end=1000)), 'cached' if total.stats.cache_hits else 'compiled')"
        )
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).strip()

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert [call(), call()] == ["111 compiled", "111 cached"]
    edits = [
        ("sizes.py", "STEP = 1", "STEP = 2", 112),
        ("kinds.py", "= FIRST", "= 2 * FIRST", 122),
        ("inner.py", "100", "200", 222),
        ("sizes.py", "FIRST = 10", "FIRST = 20", 242),
        ("spans.py", "start end", "end start", 242),
        ("cells.py", "i4", "f4", 243),
    ]
    for name, old, new, expected in edits:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        assert call() == f"{expected} compiled"


def test_a_cache_that_names_a_class_that_has_gone_is_not_used(tmp_path):
    for name in ("Span", "Extent"):
        (tmp_path / "spans.py").write_text(
            "from collections import namedtuple\nfrom harness.api import kernel\n"
            f"{name} = namedtuple('{name}', 'start end')\n"
            "@kernel\ndef size(span):\n    return span.end - span.start\n"
        )
        code = f"import spans; print(spans.size(spans.{name}(2, 5)))"
        assert subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True) == "3\n"


def test_a_lean_kernel_serves_python_and_other_kernels_and_follows_their_files(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from harness.api import lean_kernel\nfrom inner import first\n"
        "@lean_kernel\ndef second(values):\n    return first(values[1:])\n"
    )
    code = "import numpy, outer; values = numpy.arange(3); print(outer.first(values), outer.second(values))"
    for step in (10, 200):
        (tmp_path / "inner.py").write_text(
            f"from harness.api import lean_kernel\n@lean_kernel\ndef first(values):\n    return values[0] + {step}\n"
        )
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True)
        assert printed == f"{step} {step + 1}\n"
