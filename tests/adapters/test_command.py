import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from harness.api import HarnessError, Languages, Training, train
from harness_plugins.adapters.process import run_filter

START_CHILD = """
import subprocess, sys, time, os
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
with open("draft", "w") as file:
    file.write(str(child.pid))
os.rename("draft", "child")
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def translate(command, sources):
    translator = train("command", Training(Languages("en", "fr")), {"command": command}, protect=False)
    return [translation.text for translation in translator.translate(sources)]


def python(code):
    return shlex.join([sys.executable, "-c", f"import sys\n{code}"])


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def has_ended(pid_file):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    "code",
    [
        "for line in sys.stdin: print(line.upper(), end='', flush=True); print(line, file=sys.stderr)",
        "sys.stdout.write(sys.stdin.read().upper())",
        "sys.stdout.buffer.write(sys.stdin.read().upper().strip().replace('\\n', '\\r\\n')"
        ".encode('utf-8-sig'))",
    ],
    ids=["line by line", "buffered", "as on Windows"],
)
def test_more_text_than_a_pipe_holds_passes_through(code):
    sources = [f"é {number} {'x' * 100}" for number in range(3000)]
    assert translate(python(code), sources) == [source.upper() for source in sources]


def test_segments_stay_text_and_stay_in_line(tmp_path):
    sources = ["$(touch made); `touch made`", "", "two\nlines\u2028here", "last"]
    drops_blanks = python("sys.stdout.writelines(line for line in sys.stdin if line.strip())")
    assert translate(drops_blanks, sources) == [sources[0], "", "two lines here", "last"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('a')", "was given 2 lines and wrote 1"),
        ("print('a\\nb\\nc')", "was given 2 lines and wrote (3|more)"),
        ("import time\nwhile True: print(flush=True); time.sleep(0.01)", "was given 2 lines and wrote more"),
        ("print('a\\nb'); sys.exit(3)", "exited with status 3"),
        ("sys.stdout.buffer.write(b'a\\n\\xe9\\n')", "not UTF-8 on line 2"),
        ("while True: print('y' * 9999, end='')", "times as much as it was given"),
    ],
)
def test_a_failure_comes_with_the_end_of_stderr(code, message):
    noise = "print('early\\n' * 9999, 'last words', file=sys.stderr, flush=True)\n"
    with pytest.raises(HarnessError, match=f"(?s){message}.*last words$") as failure:
        translate(python(noise + code), ["a", "b"])
    assert len(str(failure.value)) < 500


def test_a_key_on_stderr_is_hidden(monkeypatch):
    monkeypatch.setenv("ENGINE_TOKEN", "t0ken-0123456789")
    with pytest.raises(HarnessError, match=r"bad \[key\]$"):
        translate(python("import os; sys.exit('bad ' + os.environ['ENGINE_TOKEN'])"), ["a"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-engine --fast", "'no-such-engine' is not on PATH"),
        ("cat | cat", r"write sh -c 'cat \| cat'"),
        ("BEAM=4 cat", "start it with env"),
        ("cat 'open", "check its quotes"),
        (" ", "empty"),
    ],
)
def test_a_command_that_cannot_run_is_refused(command, message):
    with pytest.raises(HarnessError, match=message):
        translate(command, ["a"])


@pytest.mark.skipif(os.name == "nt", reason="uses sh, which starts well within a short timeout")
@pytest.mark.parametrize(("ending", "timeout"), [("exit 0", 60), ("exit 1", 60), ("sleep 120", 2)])
def test_children_are_stopped(tmp_path, ending, timeout):
    with suppress(HarnessError):
        run_filter(["sh", "-c", f"sleep 120 & echo $! > child; {ending}"], "", timeout=timeout)
    wait_for(lambda: has_ended(tmp_path / "child"))


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_children_are_stopped_on_ctrl_c(tmp_path):
    caller = (
        "import signal, sys; from harness_plugins.adapters.process import run_filter\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "run_filter([sys.executable, '-c', sys.argv[1]], '', timeout=120)"
    )
    with subprocess.Popen([sys.executable, "-c", caller, START_CHILD + "time.sleep(120)"]) as process:
        wait_for((tmp_path / "child").exists)
        process.send_signal(signal.SIGINT)
    wait_for(lambda: has_ended(tmp_path / "child"))
