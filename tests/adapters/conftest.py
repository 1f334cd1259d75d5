import json
import shutil
import string
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
lazy from huggingface_hub import snapshot_download
lazy from sentencepiece import SentencePieceTrainer

from harness.api import Languages, Training, train
from harness_plugins.adapters import client
from harness_plugins.adapters.pretrained import limit_hub_timeout

KEY = "k3y-0123456789-abcdefghij:fx"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int
    method: str

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))

    @property
    def texts(self):
        if isinstance(self.body, list):
            return [{key.lower(): text for key, text in item.items()}["text"] for item in self.body]
        if "Text" in self.body:
            return [self.body["Text"]]
        return self.body.get("text") or self.body.get("q") or [self.body["messages"][-1]["content"]]


def follow_spec(request):
    """What each service's documentation says it answers. A translation is the text in capitals."""
    upper = [text.upper() for text in request.texts]
    if not all(request.texts):
        return 400, {"message": "empty text"}
    if request.path == "/v2/translate":
        if request.headers.get("Authorization") != f"DeepL-Auth-Key {KEY}":
            return 403, {"message": "Forbidden"}
        if len(upper) > 50 or request.size > 128 * 1024:
            return 413, {"message": "Request too large"}
        return 200, {"translations": [{"detected_source_language": "EN", "text": text} for text in upper]}
    if request.path.startswith("/language/translate/v2"):
        return as_google(request, upper)
    if request.path.startswith("/translate?"):
        return as_azure(request, upper)
    if request.path == "/":
        return as_amazon(request, upper)
    if request.path == "/translate":
        return 200, {"translatedText": upper}
    if request.path == "/v1/chat/completions":
        return 200, {"model": "m-1", "choices": [{"finish_reason": "stop", "message": {"content": upper[0]}}]}
    return 404, "Not Found"


def as_google(request, upper):
    if {name.lower(): value for name, value in request.headers.items()}.get("x-goog-api-key") != KEY:
        return 400, {"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}
    if len(upper) > 128 or request.size > 100_000:
        return 400, {"error": {"code": 400, "message": "Too many text segments"}}
    texts = upper if request.body.get("format") == "text" else [text.replace("'", "&#39;") for text in upper]
    return 200, {"data": {"translations": [{"translatedText": text} for text in texts]}}


def as_azure(request, upper):
    if request.headers.get("Ocp-Apim-Subscription-Key") != KEY:
        return 401, {"error": {"code": 401000, "message": "The request is not authorized"}}
    if request.query.get("api-version") != "3.0" or sum(map(len, upper)) > 50_000:
        return 400, {"error": {"code": 400077, "message": "The maximum request size has been exceeded."}}
    reply = [{"translations": [{"text": text, "to": request.query["to"]}]} for text in upper]
    return 200, f"\ufeff{json.dumps(reply)}", {"Content-Type": "application/json; charset=utf-8"}


def as_amazon(request, upper):
    if not request.headers.get("Authorization", "").startswith("AWS4-HMAC-SHA256 Credential=MADEUP/"):
        return 400, {"__type": "UnrecognizedClientException", "message": "The security token is invalid."}
    if len(request.body["Text"].encode()) > 10_000:
        return 400, {"__type": "TextSizeLimitExceededException", "Message": "Too long"}
    codes = {name: request.body[name] for name in ("SourceLanguageCode", "TargetLanguageCode")}
    return 200, {"TranslatedText": upper[0], **codes}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), json.loads(data or "{}"), len(data), self.command)
        reply = self.server.service.answer(request)
        if reply == "hang up":
            return
        status, body, *headers = reply
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_DELETE = do_POST  # noqa: N815

    def log_message(self, *arguments):
        pass


@dataclass
class Service:
    """A server on loopback. `fault` sees each request first, and returns a reply or None."""

    url: str
    key: str = KEY
    fault: object = lambda request: None
    requests: list = field(default_factory=list)
    translated: list = field(default_factory=list)
    has_translated: threading.Event = field(default_factory=threading.Event)

    def answer(self, request):
        self.requests.append(request)
        if reply := self.fault(request):
            return reply
        reply = follow_spec(request)
        if reply[0] == 200:
            self.translated += request.texts
            self.has_translated.set()
        return reply

    def first(self, *replies):
        """Give these replies, and then behave."""
        waiting = list(replies)
        self.fault = lambda request: waiting.pop(0) if waiting else None

    def options(self, kind):
        return {"url": f"{self.url}/v1", "model": "m"} if kind == "openai" else {"url": self.url}

    def translator(self, kind, languages=("en", "fr"), pairs=(), protect=True, **options):
        training = Training(Languages(*languages), pairs)
        return train(kind, training, {**self.options(kind), **options}, protect=protect)


@pytest.fixture(scope="session")
def notes():
    """What a translator has asked the report to say."""
    return lambda translator: " ".join(translator.system.notes)


@pytest.fixture(scope="session")
def keys():
    names = (
        "DEEPL_AUTH_KEY LIBRETRANSLATE_API_KEY OPENAI_API_KEY GOOGLE_TRANSLATE_API_KEY AZURE_TRANSLATOR_KEY"
    )
    amazon = {"AWS_ACCESS_KEY_ID": "MADEUP", "AWS_SESSION_TOKEN": "", "AWS_REGION": "eu-west-1"}
    return dict.fromkeys([*names.split(), "AWS_SECRET_ACCESS_KEY"], KEY) | amazon


@pytest.fixture
def clock(monkeypatch):
    """The client's time, which passes only when it waits, and then at once."""
    clock, wait_until = SimpleNamespace(now=0.0, lock=threading.Lock()), client.Client._wait_until

    def skip_to(self, moment):
        with clock.lock:
            clock.now = max(clock.now, moment)
        wait_until(self, moment)

    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=lambda: clock.now, time=client.time.time))
    monkeypatch.setattr(client.Client, "_wait_until", skip_to)
    return clock


@pytest.fixture
def make_service(monkeypatch, keys, in_process):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    for variable, key in keys.items():
        monkeypatch.setenv(variable, key)
    servers = []

    def make():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *arguments: None
        server.service = Service(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server.service

    yield make
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def service(make_service):
    return make_service()


@pytest.fixture(scope="session")
def download():
    """Gives the folder of a model from the hub, or skips."""

    def folder(model):
        if not find_spec("transformers"):
            pytest.skip("the huggingface extra is absent")
        limit_hub_timeout()
        try:
            return snapshot_download(
                model, allow_patterns=["*.json", "*.model", "*.txt", "model.safetensors"]
            )
        except OSError:
            pytest.skip(f"{model} cannot be downloaded")

    return folder


COMET_SCORE = """
import sys
given = lambda flag: sys.argv[sys.argv.index(flag) + 1]
lines = lambda flag: open(given(flag), encoding="utf-8").readlines()
if "-r" not in sys.argv and "qe" not in given("--model"):
    sys.exit(given("--model") + " requires -r/--references")
for number, (text, other) in enumerate(zip(lines("-t"), lines("-r" if "-r" in sys.argv else "-s"), strict=True)):
    print(f"{given('-t')}\\tSegment {number}\\tscore: {len({*text} & {*other}) / len({*text, *other}):.4f}")
print(f"{given('-t')}\\tscore: 0.5000")
"""


@pytest.fixture(scope="session")
def comet_score(tmp_path_factory):
    """A program with the flags and the output of COMET's, which scores by shared characters."""
    if sys.platform == "win32":
        pytest.skip("Windows runs no script by its first line")
    program = tmp_path_factory.mktemp("comet") / "comet-score"
    program.write_text(f"#!{sys.executable} -S{COMET_SCORE}")
    program.chmod(0o755)
    return program


@pytest.fixture(scope="session")
def pieces(tmp_path_factory):
    """A small SentencePiece model, under the name by which sacrebleu keeps that of FLORES-200."""
    (path := tmp_path_factory.mktemp("sacrebleu") / "models" / "flores200sacrebleuspm").parent.mkdir()
    with path.open("wb") as stream:
        texts = iter(["ouvrir le fichier", "fermer les onglets", "ファイルを開く"])
        SentencePieceTrainer.train(
            sentence_iterator=texts, model_writer=stream, vocab_size=40, model_type="bpe", minloglevel=2
        )
    return path


@pytest.fixture(scope="session")
def eng_spa():
    if not shutil.which("apertium") or b"eng-spa" not in subprocess.check_output(["apertium", "-l"]):
        pytest.skip("apertium-eng-spa is not installed")


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """Folders with each family's real tokenizer, and a tiny random model. Only `brief` is sure to end."""
    sentencepiece = pytest.importorskip("sentencepiece")
    hub = pytest.importorskip("transformers")
    hub.set_seed(1)

    root = tmp_path_factory.mktemp("models")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["open the file"]),
        model_prefix=root / "pieces",
        model_type="char",
        user_defined_symbols=["<2fr>", "<2fr_CA>", "<2zh>", "<2zh_Hant>", "<2no>", "<2NL>"],
        minloglevel=2,
    )
    pieces = str(root / "pieces.model")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *"▁openthfil"]

    def vocabulary(name, *more):
        (root / name).write_text(json.dumps({token: n for n, token in enumerate([*tokens, *more])}), "utf-8")
        return str(root / name)

    targets = [
        f">>{code}<<" for code in ["spa", "por", "pob", "cmn", "cmn_Hans", "cmn_Hant", "srp_Cyrl", "srp_Latn"]
    ]
    tokenizers = {
        "m2m100": hub.M2M100Tokenizer(vocabulary("a.json"), pieces),
        "mbart": hub.MBart50Tokenizer(),
        "mbart25": hub.MBartTokenizer(),
        "marian": hub.MarianTokenizer(
            pieces, pieces, vocabulary("b.json"), source_lang="eng", target_lang="deu"
        ),
        "marian-many": hub.MarianTokenizer(
            pieces, pieces, vocabulary("c.json", *targets), source_lang="eng", target_lang="mul"
        ),
        "unlabelled": hub.MarianTokenizer(pieces, pieces, vocabulary("b.json")),
        "nllb": hub.NllbTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[]),
    }
    sizes = {
        "d_model": 16,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 8,
        "decoder_ffn_dim": 8,
    }
    for name, tokenizer in tokenizers.items():
        size = len(tokenizer) if isinstance(tokenizer, hub.MarianTokenizer) else 300
        model = hub.M2M100ForConditionalGeneration(hub.M2M100Config(vocab_size=size, **sizes))
        # As Marian models do, it forces the end token into the last place.
        model.generation_config.update(min_new_tokens=1000, forced_eos_token_id=2)
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    model.generation_config.update(min_new_tokens=None, exponential_decay_length_penalty=(4, 10.0))
    model.save_pretrained(root / "brief")
    tokenizers["nllb"].save_pretrained(root / "brief")

    # Each family's own architecture, with weights large enough to make its choices clear.
    sizes_and_spread = {**sizes, "init_std": 0.2, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    for name, family, kind in [
        ("marian", hub.MarianConfig, hub.MarianMTModel),
        ("m2m100", hub.M2M100Config, hub.M2M100ForConditionalGeneration),
        ("nllb", hub.M2M100Config, hub.M2M100ForConditionalGeneration),
    ]:
        tokenizer, ids = tokenizers[name], {}
        if name == "marian":
            # As in the real ones, padding comes last, and starts an output as a vector of zeros.
            pad = len(tokens) - 1
            real = {
                token: n for n, token in enumerate([*(each for each in tokens if each != "<pad>"), "<pad>"])
            }
            (root / "e.json").write_text(json.dumps(real), "utf-8")
            tokenizer = hub.MarianTokenizer(
                pieces, pieces, str(root / "e.json"), source_lang="en", target_lang="fr"
            )
            ids = {
                "pad_token_id": pad,
                "decoder_start_token_id": pad,
                "eos_token_id": 1,
                "forced_eos_token_id": 1,
            }
        if name == "nllb":
            letters = dict.fromkeys([*tokens, *string.ascii_letters, *string.digits, *".,'-éèêàçôîûù"])
            tokenizer = hub.NllbTokenizer(vocab={token: n for n, token in enumerate(letters)}, merges=[])
        size = 1 + max([*tokenizer.get_vocab().values(), *getattr(tokenizer, "lang_code_to_id", {}).values()])
        size += getattr(tokenizer, "num_madeup_words", 0)
        model = kind(family(vocab_size=size, **sizes_and_spread, **ids))
        model.get_input_embeddings().weight.data[model.config.pad_token_id] = 0
        model.save_pretrained(root / f"true-{name}")
        tokenizer.save_pretrained(root / f"true-{name}")

    # A SentencePiece file alone, as older checkpoints have.
    config = hub.T5Config(
        vocab_size=130, d_model=16, d_kv=4, d_ff=8, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    hub.T5ForConditionalGeneration(config).save_pretrained(root / "madlad")
    shutil.copy(pieces, root / "madlad" / "spiece.model")

    (root / "merges.txt").write_text("", "utf-8")
    words = vocabulary("d.json", *(f"{letter}</w>" for letter in "openthfil"))
    hub.FSMTTokenizer(["en", "de"], words, words, str(root / "merges.txt")).save_pretrained(root / "fsmt")
    config = hub.FSMTConfig(langs=["en", "de"], src_vocab_size=23, tgt_vocab_size=23, **sizes)
    hub.FSMTForConditionalGeneration(config).save_pretrained(root / "fsmt")

    codes = ["eng", "fra", "deu", "cmn", "cmn_Hant"]
    tokenizer = hub.SeamlessM4TTokenizer(
        vocab={token: n for n, token in enumerate(["<pad>", "<unk>", "<s>", "</s>", *tokens[4:]])},
        additional_special_tokens=[f"__{code}__" for code in codes],
    )
    del sizes["d_model"]
    config = hub.SeamlessM4Tv2Config(vocab_size=len(tokenizer), hidden_size=16, **sizes)
    model = hub.SeamlessM4Tv2ForTextToText(config)
    model.generation_config = hub.GenerationConfig(
        decoder_start_token_id=3,
        eos_token_id=3,
        pad_token_id=0,
        text_decoder_lang_to_code_id={code: tokenizer.get_vocab()[f"__{code}__"] for code in codes},
    )
    model.save_pretrained(root / "seamless")
    tokenizer.save_pretrained(root / "seamless")
    return root
