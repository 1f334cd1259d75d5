"""A cached kernel follows what it takes from other files, and is otherwise not compiled again."""

import subprocess
import sys

FILES = {
    "sizes.py": "STEP = 1\n",
    "kinds.py": "from enum import IntEnum\nclass Kind(IntEnum):\n    WORD = 10\n",
    "inner.py": "from harness.api import kernel\nfrom sizes import STEP\n"
    "@kernel\ndef step(x):\n    return x + STEP + 100\n",
    "outer.py": "import inner\nfrom harness.api import kernel\nfrom kinds import Kind\n"
    "@kernel\ndef total(x):\n    return inner.step(x) + Kind.WORD.value\n",
}


def test_a_kernel_is_compiled_again_when_another_file_changes(tmp_path):
    def call():
        code = "from outer import total; print(total(0), 'cached' if total.stats.cache_hits else 'compiled')"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).strip()

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert [call(), call()] == ["111 compiled", "111 cached"]
    edits = [("sizes.py", "1", "2", 112), ("kinds.py", "10", "20", 122), ("inner.py", "100", "200", 222)]
    for name, old, new, expected in edits:
        (tmp_path / name).write_text(FILES[name].replace(old, new))
        assert call() == f"{expected} compiled"
