"""Speech to words, through faster-whisper on a window cut to fit the speech."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from models.audio import RATE, THREADS, WINDOW, Samples, silence
from models.detector import Speech
from models.device import require_device
from models.speech_encoder import CAREFUL_WINDOW, FULL_WINDOW, LONGEST_PART, SHORTEST_WINDOW, SpeechEncoder
from models.whisper_files import whisper_folder
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.settings import ModelSettings
from onrecord.turn import LONGEST_TURN, Turn

HINT_TOKENS = 110
STYLE_ALLOWANCE = 1.5
"""Nats that Whisper spends on capitals and punctuation, which say nothing of how well it heard."""
CONFIDENT = 0.45
BEYOND_DOUBT = 0.62
"""The confidence asked of a sound that could as well be a cough, or that Whisper itself doubts is speech."""
CLEAR = 0.75
"""Below this confidence, a longer window often hears better. Single words gain most."""
NO_SPEECH = 0.45
PLAIN, PLAINLY_SPEECH = 0.85, 0.3
"""The confidence, and the most doubt that it is speech, at which Whisper overrules the detector on a short sound."""
SHORTEST_SYLLABLE = 0.15
SHORTEST_WORD = 0.25
"""Seconds. A faint sound this long could have been a softly spoken "no"."""
SHORTEST_SENTENCE, FEWEST_WORDS = 0.7, 4
SHORTEST_MUMBLE = 0.6
"""Seconds. A shorter sound with no words in it is a cough or a sneeze."""


@dataclass(frozen=True)
class Heard:
    kind: Literal["words", "mumble", "noise"]
    text: str = ""
    confidence: float = 0.0
    whole: bool = True
    """False if some of it sounded like speech and gave no words, or gave words and hardly sounded like speech."""

    @staticmethod
    def joined(parts: Sequence[Heard]) -> Heard:
        whole = all(part.whole for part in parts)
        if words := [part for part in parts if part.kind == "words"]:
            return Heard("words", " ".join(part.text for part in words), min(p.confidence for p in words), whole)
        return Heard("mumble" if any(part.kind == "mumble" for part in parts) else "noise", whole=whole)

    def as_turn(self, after_reply: int | None) -> Turn:
        kind: Literal["speech", "mumble"] = "speech" if self.kind == "words" else "mumble"
        whole = self.whole and len(self.text) <= LONGEST_TURN
        return Turn(self.text[:LONGEST_TURN], kind, self.confidence, after_reply, whole)


@dataclass(frozen=True)
class Guess:
    text: str
    confidence: float
    no_speech: float
    ran_on: bool

    @property
    def sound(self) -> bool:
        return self.confidence >= CONFIDENT and not self.ran_on and any(map(str.isalnum, self.text))

    @property
    def clear(self) -> bool:
        return self.sound and self.confidence >= CLEAR and self.no_speech < NO_SPEECH and not self.repeats

    @property
    def plain(self) -> bool:
        return self.clear and self.confidence >= PLAIN and self.no_speech < PLAINLY_SPEECH

    @property
    def repeats(self) -> bool:
        words = " ".join(_words(self.text)) + " "
        return bool(re.fullmatch(r"(.+? )\1+", words) or re.search(r"\b((?:\w+ ){3,12}?)\1", words))


class Recogniser:
    """Shared by all calls. The threads are divided among `at_once` recognitions, and any more wait their turn."""

    def __init__(self, settings: ModelSettings, language: str, at_once: int = 1) -> None:
        require_device(settings.device)
        folder = whisper_folder(settings.recogniser)
        try:
            self._model = WhisperModel(
                str(folder), settings.device, compute_type="int8", cpu_threads=THREADS // at_once, num_workers=at_once
            )
        except (RuntimeError, ValueError) as error:
            raise OnRecordError(
                f"Could not load the recogniser {settings.recogniser} on {settings.device}: {error}\n"
                "Check `recogniser` and `device` under [models] in agent.toml."
            ) from error
        if language not in self._model.supported_languages:
            raise OnRecordError(f"The recogniser {settings.recogniser} lacks {language!r}. Try openai/whisper-base.")
        self._tokenizer = Tokenizer(self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", language)
        self._prompts = pack(language, "speech")["recognition"]
        self._encoder, self._turn = SpeechEncoder(self._model, hurried=at_once > 1), threading.Semaphore(at_once)
        self.shortest_window = SHORTEST_WINDOW
        self._name_window = CAREFUL_WINDOW if at_once > 1 else FULL_WINDOW

    def hear(
        self,
        speech: Speech,
        names: Sequence[str] = (),
        wanted: Callable[[], bool] = lambda: True,
        name_due: bool = False,
    ) -> Heard:
        """`names` are spellings to lean towards. The work is given up as soon as it is no longer `wanted`."""
        # Given noise, Whisper always writes something, and sometimes "Okay".
        noise = Heard("noise", whole=speech.voiced < SHORTEST_WORD)
        if not speech.sure and speech.voiced < SHORTEST_SYLLABLE:
            return noise
        # A word or two has nothing to outweigh a hint, and would be bent into one of the names.
        window, hint = self.shortest_window, self._listing(names if speech.voiced > SHORTEST_SENTENCE else ())
        examples = self._prompts["people"] if name_due and speech.sure else ""
        if examples:
            # No sentence helps with a person's name, and in a short window "Ian Mills" becomes "Inmails".
            window, hint = max(window, self._name_window), self._tokenizer.encode(f" {examples}")
        with self._turn:
            heard = Heard.joined([self._hear(part, window, hint, wanted) for part in _parts(speech)])
            # Whisper may read a grunt as one of the examples.
            if set(_words(examples)) & set(_words(heard.text)):
                heard = Heard.joined([self._hear(part, window, [], wanted) for part in _parts(speech)])
        if speech.sure:
            return heard
        # A phone line can leave the detector unsure of a sentence, or of a plain "no". The word is never consent.
        whole = heard.whole and _is_sentence(speech, heard.text)
        return replace(heard, whole=whole) if heard.confidence >= BEYOND_DOUBT else noise

    def warm(self) -> None:
        with self._turn:
            self._guess(silence(0.1), SHORTEST_WINDOW, [], lambda: True)

    def _hear(self, speech: Speech, window: float, hint: list[int], wanted: Callable[[], bool]) -> Heard:
        samples, voiced = speech.samples, speech.voiced

        def is_faint(guess: Guess) -> bool:
            return not speech.sure and not _is_sentence(speech, guess.text)

        first = self._guess(samples, window, hint, wanted)
        could_be_longer = max(window, len(samples) / RATE) < CAREFUL_WINDOW / 2
        if first and not first.clear and could_be_longer and (first.no_speech < PLAINLY_SPEECH or not is_faint(first)):
            first = self._guess(samples, CAREFUL_WINDOW, hint, wanted)
        if first and is_faint(first):
            return Heard("words", first.text, first.confidence) if first.plain else Heard("noise")
        guess = first
        if guess and (guess.repeats or not guess.sound) and (guess.no_speech < NO_SPEECH or guess.ran_on):
            guess = self._guess(samples, FULL_WINDOW, [], wanted)
        if first is None or guess is None:
            return Heard("mumble", whole=False)
        doubts = (voiced < SHORTEST_MUMBLE) + (first.no_speech >= NO_SPEECH)
        if guess.sound and (doubts == 0 or (doubts == 1 and guess.confidence >= BEYOND_DOUBT)):
            return Heard("words", guess.text, guess.confidence)
        return Heard("noise" if doubts else "mumble", whole=False)

    def _guess(self, samples: Samples, window: float, hint: list[int], wanted: Callable[[], bool]) -> Guess | None:
        if not wanted():
            return None
        encoded = self._encoder.encode(samples, window)
        if not wanted():
            return None
        prompt = self._model.get_prompt(self._tokenizer, hint, without_timestamps=True)
        most = min(220, 10 + round(9 * len(samples) / RATE))
        # CTranslate2 generates at most half of `max_length`, and stops when prompt and output together reach it.
        limit = max(2 * most, len(prompt) + most)
        (result,) = self._model.model.generate(
            encoded, [prompt], beam_size=1, max_length=limit, return_scores=True, return_no_speech_prob=True
        )
        tokens = result.sequences_ids[0]
        confidence = math.exp(min(0, result.scores[0] + STYLE_ALLOWANCE / max(1, len(tokens))))
        return Guess(self._tokenizer.decode(tokens).strip(), confidence, result.no_speech_prob, len(tokens) >= most)

    def _listing(self, names: Sequence[str]) -> list[int]:
        if not names:
            return []
        # Whisper copies the style of its prompt. After a bare list, it writes the caller's words as titles.
        listed = self._tokenizer.encode(f" {names[0]}")[:HINT_TOKENS]
        for name in names[1:]:
            if len(longer := listed + self._tokenizer.encode(f", {name}")) > HINT_TOKENS:
                break
            listed = longer
        return [*listed, *self._tokenizer.encode(f". {self._prompts['plain_sentence']}")]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _is_sentence(speech: Speech, text: str) -> bool:
    return speech.voiced >= SHORTEST_SENTENCE and len(text.split()) >= FEWEST_WORDS


def _parts(speech: Speech) -> Iterator[Speech]:
    """Cuts speech that is too long for one window at its quietest moments."""
    samples, earliest, latest = speech.samples, 15 * RATE, LONGEST_PART * RATE
    while len(samples) > latest:
        energy = np.square(samples[earliest:latest]).reshape(-1, 3 * WINDOW).sum(axis=1)
        cut = earliest + round((int(energy.argmin()) + 0.5) * 3 * WINDOW)
        yield replace(speech, samples=samples[:cut])
        samples = samples[cut:]
    yield replace(speech, samples=samples)
