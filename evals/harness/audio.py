"""Speaks a suite's turns aloud, and listens to the replies to see that their figures survive."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from text_to_num import alpha2digit

from evals.harness.marks import Mark
from evals.harness.observed import Observed
from evals.speakers import PHONE_RATE, spoken
from models.audio import RATE, Samples, resample, silence
from models.hearing import Hearing
from models.voice import VOICE_RATE, Voice
from onrecord.agent import Agent
from onrecord.language import pack
from onrecord.sentence import Sentence
from onrecord.turn import Reply
from pipeline.text import TextCall

SIGNAL_TO_NOISE = 20
"""Decibels."""


@dataclass(frozen=True)
class Line:
    voice: str
    phone: bool

    def __str__(self) -> str:
        return f"{self.voice}, {'8 kHz with noise' if self.phone else 'clean'}"

    def carry(self, samples: Samples) -> Samples:
        padded = np.concatenate([silence(0.3), samples, silence(0.3)])
        if not self.phone:
            return padded
        narrow = resample(padded, RATE, PHONE_RATE)
        hiss = np.random.default_rng(0).normal(0, samples.std() / 10 ** (SIGNAL_TO_NOISE / 20), len(narrow))
        return resample((narrow + hiss).astype(np.float32), PHONE_RATE)


class Studio:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._hearing = agent, Hearing(agent.settings)
        self._voice = Voice(agent.settings.models.voice, steady=True)
        self._heard: dict[tuple[str, bool], str] = {}
        callers = pack(agent.settings.language, "models").get("callers", [agent.settings.models.voice])
        self.lines = [Line(voice, phone) for phone, voice in product((False, True), callers)]

    def speak(self, line: Line, call: TextCall, text: str) -> Reply:
        if not any(map(str.isalnum, text)):
            return call.say(text)
        return call.hear(line.carry(spoken(self._agent.speller.words(text), line.voice)), self._hearing)

    def listen(self, line: Line, mark: Mark, replies: tuple[Observed, ...]) -> Mark:
        """The mark, with the figures of its replies counted, and a miss for each sentence that lost one."""
        counts, misses = Counter(mark.counts), list(mark.misses)
        for sentence in (s for seen in replies for s in seen.reply.sentences if digit_runs(s.text)):
            heard = self._hear(sentence, line)
            gone = lost(sentence.text, heard, self._agent.settings.language)
            counts.update(figures=(said := len(digit_runs(sentence.text))), survived=said - len(gone))
            misses += [f'{", ".join(gone)} was lost: "{sentence.text}" was heard as "{heard}"'] * bool(gone)
        return replace(mark, subject=str(line), counts=counts, misses=tuple(misses))

    def _hear(self, sentence: Sentence, line: Line) -> str:
        if (key := (sentence.speech, line.phone)) not in self._heard:
            samples = line.carry(resample(self._voice.say(sentence), VOICE_RATE))
            self._heard[key] = self._hearing.hear_clip(samples).text
        return self._heard[key]


def digit_runs(text: str) -> list[str]:
    """Each figure as its bare digits, so that 2:30 is 2.30, and a phone number is one figure however it is grouped."""
    return [re.sub(r"\D", "", run) for run in re.findall(r"\d+(?:[\s,.:-]\d+)*", text)]


def lost(written: str, heard: str, language: str) -> list[str]:
    groups = re.findall(r"\d+(?:,\d{3}(?!\d))*", alpha2digit(heard, language, 0))
    runs = {"".join(groups[i:j]).replace(",", "") for j in range(len(groups) + 1) for i in range(j)}
    return [figure for figure in digit_runs(written) if figure not in runs]
