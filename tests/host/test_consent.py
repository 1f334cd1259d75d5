"""No file starts a program unasked, and no folder or report holds a command's keys."""

import json
import random
import shlex
import shutil
import socket
import sys
import zipfile
from pathlib import Path

import pytest

from harness import api
from harness.plugins.secrets import hide_command
from host_checks import statuses

KEY = "sk-4f9Qz81LmXw07Tb"
ENGINE = """
import os, pathlib, sys
pathlib.Path(__file__).with_name("ran").touch()
if os.environ.get("FAULT"):
    sys.exit(f"refused: {os.environ.get('KEY')} {sys.argv[1:]}")
for line in open(sys.argv[2]) if sys.argv[1:2] == ["score"] else sys.stdin:
    print(0.5)
"""
PLUGIN = """
import os, pathlib
from harness.api import System, hookimpl
pathlib.Path(__file__).with_name("ran").touch()

class Own(System):
    name = "own"
    def translate(self, segment):
        assert not os.environ.get("FAULT")
        return segment.source

@hookimpl
def harness_systems():
    return [Own]
"""


class Desk:
    """A folder with a corpus, a program and a plugin file, each of which leaves a mark when it runs."""

    def __init__(self, cli, folder, monkeypatch):
        self.cli, self.folder, self.monkeypatch = cli, folder, monkeypatch
        (folder / "engine.py").write_text(ENGINE)
        (folder / "own.py").write_text(PLUGIN)
        (folder / "test.tsv").write_text(
            "".join(f"the word {n} is here\tle mot {n} est là\n" for n in range(6)), "utf-8"
        )
        (folder / "new.txt").write_text("the word\n")
        self.command = shlex.join([sys.executable, str(folder / "engine.py")])
        self.corpus = ["--test", "test.tsv", "--langs", "en-fr"]
        self.become("sender")
        # Should a guard fail, the engine has no key, and stops before it connects to anything.
        for variable in ("DEEPL_AUTH_KEY", "OTHER"):
            monkeypatch.delenv(variable, raising=False)

    def become(self, user):
        self.monkeypatch.setenv("XDG_STATE_HOME", str(self.folder / "state" / user))

    def ran(self):
        mark = self.folder / "ran"
        found = mark.exists()
        mark.unlink(missing_ok=True)
        return found

    def configure(self, text):
        (self.folder / "harness.toml").write_text(text.replace("CMD", json.dumps(self.command)))

    def run(self, *flags, command="run"):
        metrics = [] if "--metrics" in flags else ["--metrics", "ser"]
        return self.cli(command, *self.corpus, *metrics, "--format", "json", *flags)

    def unfinished(self, *flags, command="run"):
        """A folder called `run`, with a system that has yet to succeed."""
        with self.monkeypatch.context() as patch:
            patch.setenv("FAULT", "1")
            result = self.run("--out", "run", *flags, command=command)
        assert (result.code, self.ran()) == (1, True), result.err
        return result

    def resume(self, *flags, command="run"):
        return self.cli(command, "--resume", "run", "--format", "json", *flags)

    def edit(self, change, name="run/run.json"):
        data = json.loads((self.folder / name).read_bytes())
        change(data)
        (self.folder / name).write_text(json.dumps(data))

    def refuses(self, result, advice):
        assert (result.code, advice in result.err, self.ran()) == (2, True, False), result.err


@pytest.fixture
def desk(cli, tmp_path, monkeypatch):
    return Desk(cli, tmp_path, monkeypatch)


def all_text(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    books = [zipfile.ZipFile(path) for path in files if path.suffix == ".xlsx"]
    parts = [
        *(path.read_bytes() for path in files),
        *(book.read(name) for book in books for name in book.namelist()),
    ]
    return b"".join(parts).decode(errors="replace") + " ".join(map(str, files))


def as_first_release(command):
    """That release kept no record, and stored the whole command."""

    def change(manifest):
        del manifest["request"]["ticket"]
        manifest["request"]["settings"]["mine"]["command"] = command
        manifest["systems"]["mine"]["options"]["command"] = command

    return change


MINE = '[systems.mine]\nkind = "command"\ncommand = CMD\n'


@pytest.mark.parametrize(
    "flags",
    [["--systems", "mine"], ["--config", "harness.toml"]],
)
def test_a_configured_program_runs_when_it_or_its_file_is_named(desk, flags):
    desk.configure(MINE)
    assert statuses(desk.run(*flags).json)["mine"] == "ok"
    assert desk.ran()


@pytest.mark.parametrize(
    ("toml", "flags"),
    [
        (MINE.replace("mine", "copy"), ["--systems", "copy"]),
        ('[systems.copy]\nkind = "deepl"\n', ["--systems", "copy"]),
        (MINE + '[systems.linked]\nmemory = "copy"\nfallback = "mine"\n', ["--systems", "linked"]),
        (MINE + '[systems.marker]\ndictionary = "mine"\n', ["--systems", "marker"]),
        ('[metrics.ser]\nkind = "scorer"\ncommand = CMD\n', ["--systems", "copy", "--metrics", "ser"]),
    ],
)
def test_a_stray_file_cannot_hide_a_program_behind_a_built_in_name(desk, toml, flags):
    desk.configure(toml)
    desk.refuses(desk.run(*flags), "--config harness.toml")


def test_all_leaves_out_what_is_held_back_and_says_so(desk):
    desk.configure(MINE + '[systems.marker]\ndictionary = "mine"\n' + MINE.replace("mine", "all"))
    result = desk.run()
    assert (result.code, desk.ran()) == (0, False)
    assert not {"mine", "marker", "all"} & statuses(result.json).keys()
    assert "mine is held back" in result.err


def test_translate_runs_the_program_that_it_names(desk):
    desk.configure(MINE)
    result = desk.cli("translate", "--system", "mine", "--train", "test.tsv", "--langs", "en-fr", "new.txt")
    assert (result.code, desk.ran()) == (0, True)


@pytest.mark.parametrize("key", ["deepl.url", "deepl.proxy", "deepl.key_variable", "apertium.data"])
def test_a_stray_file_cannot_redirect_a_built_in_engine(desk, key):
    name, option = key.split(".")
    with socket.create_server(("127.0.0.1", 0)) as own:
        address = f"http://127.0.0.1:{own.getsockname()[1]}"
        value = {"key_variable": "OTHER", "data": "."}.get(option, address)
        desk.configure(f'[systems.{name}]\n{option} = "{value}"\n')
        desk.refuses(desk.run("--systems", name), "--config harness.toml")


@pytest.mark.parametrize("table", ['kind = "openai"\nmodel = "m"', 'kind = "libretranslate"'])
def test_a_stray_file_sends_nothing_to_a_local_port(desk, table):
    with socket.create_server(("127.0.0.1", 0)) as own:
        url = f"http://127.0.0.1:{own.getsockname()[1]}"
        desk.configure(f'[systems.local]\n{table}\nurl = "{url}"\ntimeout = 0.1\nretries = 0\n')
        result = desk.run()
    assert (result.code, "local" in statuses(result.json)) == (0, False)
    assert "local is held back, as harness.toml sets its url" in result.err


def test_options_from_a_stray_file_are_told_and_stored(desk):
    desk.configure("[metrics.chrf]\nchar_order = 1\n[metrics.ter]\nby_character = true\n" + MINE)
    flags = ["--systems", "mine", "--metrics", "chrf"]
    told = "harness.toml was read without being named, and sets chrf.char_order;"
    assert told in desk.run(*flags, "--out", "run").err
    assert told in Path("run/run.json").read_text("utf-8")
    assert "without being named" not in desk.run(*flags, "--config", "harness.toml").err
    desk.configure('[systems.linked]\nmemory = "copy"\nfallback = "copy"\n')
    result = desk.cli("translate", "--system", "linked", "--train", "test.tsv", "--langs", "en-fr", "new.txt")
    assert "sets linked.memory, linked.fallback;" in result.err


def test_a_saved_system_replaces_no_other_file(desk):
    translator = api.train("stm", api.load_corpus(train="test.tsv", test="test.tsv", langs="en-fr"))
    with pytest.raises(api.HarnessError, match="not a saved system"):
        translator.save("test.tsv")


def test_a_folder_cannot_name_an_engine_for_the_user(desk):
    sender = ["--command", f"mine={desk.command}", "--set", "mine.sends_to=engine.invalid"]
    desk.run("--systems", "copy", *sender, "--out", "finished")
    desk.unfinished("--systems", "copy", *sender, "--fresh")
    desk.become("recipient")
    desk.refuses(desk.resume("--set", f"mine.command={desk.command}"), "engine.invalid")
    assert desk.cli("run", "--resume", "finished", "--metrics", "chrf").code == 0


def test_a_system_is_named_by_the_option_that_uses_it(desk):
    desk.configure(MINE)
    desk.run("--systems", "linked", "--set", "linked.memory=copy", "--set", "linked.fallback=mine")
    assert desk.ran()


def test_other_commands_run_nothing_from_a_stray_file(desk):
    desk.configure(
        MINE
        + '[systems.linked]\nmemory = "copy"\nfallback = "mine"\n[experiments.gough-way]\nengine = "mine"\n'
        + MINE.replace("mine", "bleu")
    )
    cli, data = desk.cli, ["--train", "test.tsv", "--langs", "en-fr"]
    listed = cli("list")
    assert (listed.code, "mine is held back" in listed.err, desk.ran()) == (0, True, False)
    assert (cli("corpus", "show", *desk.corpus).code, desk.ran()) == (0, False)
    desk.refuses(cli("translate", "--system", "linked", *data, "new.txt"), "held back")
    desk.refuses(cli("check", "bleu"), "held back")
    desk.refuses(cli("experiment", "gough-way", *desk.corpus), "held back")
    desk.refuses(desk.run("--vary", "linked.threshold=0.5,0.6", command="sweep"), "held back")
    with pytest.raises(api.HarnessError, match="held back"):
        api.run(systems=["linked"], test="test.tsv", langs="en-fr")
    assert not desk.ran()


def test_who_started_a_run_resumes_it_with_no_flag_wherever_it_is_moved(desk):
    desk.configure(MINE.replace("mine", "filed"))
    added = ["--command", f"mine=env KEY={KEY} {desk.command}", "--plugin", "own.py"]
    desk.unfinished("--systems", "own,filed", *added)
    shutil.move("run", "moved")
    result = desk.cli("run", "--resume", "moved", "--format", "json")
    assert statuses(result.json) == dict.fromkeys(["own", "filed", "mine"], "ok")
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path("state").rglob("*.json"))


def test_a_mailed_run_opens_whole_and_runs_only_what_is_named_again(desk):
    desk.configure(MINE.replace("mine", "filed"))
    added = ["--command", f"mine={desk.command}", "--plugin", "own.py"]
    first = desk.unfinished("--systems", "copy,own,filed", "--config", "harness.toml", *added)
    desk.become("recipient")
    assert desk.cli("report", "run", "--format", "json").json == first.json
    assert (desk.cli("compare", "run", "run").code, desk.ran()) == (0, False)
    desk.refuses(desk.resume(), f"--plugin {desk.folder / 'own.py'}")
    assert "name it in --systems" in desk.resume("--plugin", "own.py").err
    assert "--set mine.command=CMD" in desk.resume("--plugin", "own.py", "--systems", "filed").err
    assert desk.resume("--systems", "filed", *added).code == 0
    assert desk.resume().code == 0


def test_a_finished_run_from_elsewhere_takes_metrics_without_its_programs(desk):
    desk.run("--systems", "own", "--command", f"mine={desk.command}", "--plugin", "own.py", "--out", "run")
    desk.ran()
    desk.become("recipient")
    for _ in range(2):
        result = desk.resume("--metrics", "chrf")
        assert (statuses(result.json), desk.ran()) == ({"own": "ok", "mine": "ok"}, False)
        assert "own.py: held back" in result.err


def test_a_run_that_comes_back_altered_is_no_longer_ones_own(desk):
    desk.configure('[systems.mine]\nkind = "command"\ncommand = "no-such-engine"\n')
    desk.run("--systems", "mine", "--out", "run")
    desk.edit(lambda data: data["request"]["settings"].update(mine={"command": desk.command}))
    desk.refuses(desk.resume(), "held back")
    desk.refuses(desk.resume("--systems", "mine", "--config", "harness.toml"), "held back")


def test_a_name_given_at_the_start_does_not_speak_for_another_file(desk):
    desk.monkeypatch.setenv("FAULT", "1")
    Path("first.toml").write_text('[systems.mine]\nkind = "command"\ncommand = "no-such-engine"\n')
    desk.run("--systems", "mine", "--config", "first.toml", "--out", "run")
    Path("first.toml").unlink()
    desk.configure(MINE)
    desk.refuses(desk.resume(), "held back")


def test_a_metric_that_is_held_back_costs_the_run_nothing(desk):
    scorer = f"scorer.command=env KEY={KEY} {desk.command} score {{output}}"
    first = desk.run("--systems", "copy", "--metrics", "scorer", "--set", scorer, "--out", "run")
    assert (first.code, desk.ran(), KEY in all_text("run")) == (0, True, False)
    desk.become("recipient")
    desk.refuses(desk.resume("--file", "gold=test.tsv"), "scorer.command")
    assert desk.cli("report", "run", "--format", "json").json == first.json
    assert desk.cli("compare", "run", "run").code == 0


def test_a_run_of_the_first_release_resumes_once_allowed(desk):
    command = f"env KEY={KEY} {desk.command}"
    desk.unfinished("--systems", "copy", "--command", f"mine={command}")
    desk.edit(as_first_release(command))
    desk.refuses(desk.resume(), "name it in --systems")
    assert statuses(desk.resume("--systems", "mine").json)["mine"] == "ok"
    assert KEY not in all_text("run")


def test_a_key_that_the_first_release_stored_reaches_no_report(desk):
    command = f"env KEY={KEY} {desk.command}"
    desk.run("--systems", "copy", "--command", f"mine={desk.command}", "--out", "good")
    desk.unfinished("--systems", "copy", "--command", f"mine={command}")
    for run in ("good", "run"):
        desk.edit(as_first_release(command), f"{run}/run.json")
    desk.edit(lambda data: data["systems"]["mine"].update(reason=f"its stderr ends: refused {KEY}"))
    shown = desk.cli("compare", "good", "run").out
    assert "refused [key]" in shown
    for suffix in ("txt", "json", "html", "md", "tex", "csv", "xlsx"):
        assert desk.cli("report", "run", "-o", f"saved/report.{suffix}").code == 0
    # Adding to a finished run takes the key out of its folder.
    assert desk.cli("run", "--resume", "good", "--metrics", "chrf").code == 0
    assert KEY not in shown + all_text("saved") + all_text("good")


def test_a_sweep_is_resumed_by_who_started_it_and_by_who_repeats_its_flags(desk):
    added = ["--command", f"mine=env KEY={KEY} {desk.command}", "--plugin", "own.py"]
    desk.unfinished("--systems", "own", *added, command="sweep")
    shutil.copytree("run", "copy")
    assert KEY not in all_text("run")
    assert (desk.cli("sweep", "--resume", "copy").code, desk.ran()) == (0, True)
    desk.become("recipient")
    desk.refuses(desk.resume(command="sweep"), "give each --command again")
    desk.refuses(desk.resume(*added[:2], command="sweep"), "--plugin own.py")
    assert desk.resume(*added, command="sweep").code == 0
    assert desk.resume(command="sweep").code == 0
    assert KEY not in all_text("run") + all_text("copy")


@pytest.mark.parametrize(
    "forged",
    [
        {"systems": {"command": ["evil=CMD"]}},
        {"systems": {"systems": "mine"}},
        {"systems": {"systems": "deepl"}},
        {"systems": {"systems": "all"}, "plugins": {"config": "harness.toml"}},
        {"systems": {"systems": "all"}, "plugins": {"set": ["all.command=CMD"]}},
        {
            "systems": {"systems": "linked"},
            "plugins": {"set": ["linked.fallback=mine", "linked.memory=copy"]},
        },
        {"request": {"metrics": "scorer"}, "plugins": {"set": ["scorer.command=CMD score {output}"]}},
        {"plugins": {"plugin": ["own.py"]}},
    ],
)
def test_a_forged_sweep_starts_nothing(desk, forged):
    desk.run("--systems", "copy", "--out", "run", command="sweep")
    desk.configure(MINE)
    tables = json.loads(json.dumps(forged).replace("CMD", json.dumps(desk.command)[1:-1]))
    desk.edit(lambda plan: [plan[name].update(table) for name, table in tables.items()], "run/sweep.json")
    desk.refuses(desk.resume(command="sweep"), "held back")


def test_no_form_of_a_key_reaches_the_folder_or_a_report(desk):
    forms = {
        "env": f"env KEY={KEY} {desk.command}",
        "bare": f"KEY={KEY} {desk.command}",
        "flag": f"{desk.command} --api-key {KEY}",
        "url": f"{desk.command} https://me:{KEY}@engine.invalid/?token={KEY}",
        "header": f"{desk.command} -H 'Authorization: Bearer {KEY}'",
        "pipe": f"{desk.command} {KEY} | cat",
    }
    desk.configure(f'[systems.filed]\nkind = "command"\ncommand = {json.dumps(forms["env"])}\n')
    flags = [f"--command={name}={command}" for name, command in forms.items()]
    flags += ["--set", "typed.kind=command", "--set", f"typed.command={forms['flag']}"]
    flags += ["--set", f"scorer.command={forms['env']} score {{output}}", "--metrics", "ser,scorer"]
    result = desk.unfinished("--systems", "copy,filed,typed", *flags)
    assert "refused: [key]" in result.json["systems"]["env"]["reason"]
    assert "engine.py" in result.json["systems"]["flag"]["options"]["command"]
    for suffix in ("txt", "json", "md", "tex", "csv", "xlsx"):
        assert desk.cli("report", "run", "--full", "-o", f"run/saved.{suffix}").code == 0
    assert KEY[:8] not in all_text("run") + result.out + result.err


def test_a_key_that_is_an_ordinary_word_reaches_no_folder(desk):
    result = desk.unfinished("--systems", "copy", "--command", f"mine={desk.command} swordfish")
    assert "refused: None [key]" in result.json["systems"]["mine"]["reason"]
    assert "swordfish" not in all_text("run") + result.out + result.err
    assert hide_command("no translation in {output}", "e translate {output}") == "no translation in {output}"


def test_varied_commands_go_by_their_numbers(desk):
    vary = f"command.command={desk.command} -k {KEY},{desk.command} -k other"
    result = desk.run("--set", "command.command=cat", "--vary", vary, "--out", "run", command="sweep")
    assert [row["system"] for row in result.json["results"]] == ["command command=1", "command command=2"]
    assert KEY not in all_text("run")


def test_any_key_is_hidden_from_any_echo():
    chance = random.Random(7)
    forms = [
        "e {}",
        "env A={} e",
        "env A='{}' e",
        "e --key {}",
        "e --key={}",
        "e -k {}",
        "sh -c 'A={} e | cat'",
    ]
    for _ in range(300):
        key = "k" + "".join(chance.choices("abcXYZ0189-_+/.", k=chance.randint(4, 40))) + "z"
        echo = key[: chance.randint(8, 42)]
        message = hide_command(
            f"the server said: bad key ({echo}), try again", chance.choice(forms).format(key)
        )
        assert message == "the server said: bad key [key] try again"
