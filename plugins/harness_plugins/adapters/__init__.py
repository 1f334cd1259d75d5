"""The built-in adapters."""

from harness.api import System, hookimpl
from harness_plugins.adapters.amazon import Amazon
from harness_plugins.adapters.apertium import Apertium
from harness_plugins.adapters.azure import Azure
from harness_plugins.adapters.command import Command
from harness_plugins.adapters.deepl import DeepL
from harness_plugins.adapters.file import File
from harness_plugins.adapters.google import Google
from harness_plugins.adapters.huggingface import HuggingFace
from harness_plugins.adapters.libretranslate import LibreTranslate
from harness_plugins.adapters.openai import OpenAI


@hookimpl
def harness_systems() -> list[type[System]]:
    return [File, Command, Apertium, HuggingFace, DeepL, Google, Azure, Amazon, LibreTranslate, OpenAI]
