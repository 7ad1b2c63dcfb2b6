"""Emergencies, which are caught in every state and before the model."""

from collections.abc import Sequence

from onrecord.actions import Alarm
from onrecord.hearing.utterance import Token, Tongue, Utterance
from onrecord.settings import Emergency

SLACK = 3
"""How many other words may fall among a danger's own: "it smells a lot like gas"."""


class Alarms:
    def __init__(self, emergencies: Sequence[Emergency], tongue: Tongue) -> None:
        rules = tongue.data["emergency"]
        general = next((emergency.say for emergency in emergencies if not emergency.when), None)
        dangers: list[tuple[str, str | None]] = [
            (words, emergency.say) for emergency in emergencies for words in emergency.when
        ]
        dangers += [(words, general) for words in rules["dangers"]]
        self._dangers = [(tongue.tokens(words), Alarm(say)) for words, say in dangers]
        self._things, self._sounding, self._neutral = tongue.stems(rules["things"]), rules["sounding"], tongue.neutral
        self._thing_before = rules["thing_before"]

    def hear(self, utterance: Utterance) -> Alarm | None:
        return next((alarm for danger, alarm in self._dangers if danger and self._occurs(danger, utterance)), None)

    def _occurs(self, danger: list[Token], utterance: Utterance) -> bool:
        tokens = utterance.tokens
        # Small words signal danger only in their own form and order: "on fire", but not "is the gas fire on".
        ordered = any(token.stem in self._neutral for token in danger)
        wanted, said = ([token.word if ordered else token.stem for token in some] for some in (danger, tokens))
        for start in (index for index, word in enumerate(said) if word in wanted):
            window = said[start : start + len(wanted) + SLACK]
            rest = iter(window)
            if all(word in (rest if ordered else window) for word in wanted):
                after = tokens[start + max(window.index(word) for word in wanted) + 1 :]
                if utterance.before(start, self._thing_before):
                    after = tokens  # whatever says that it is sounding may stand far off
                elif after and after[0].stem in self._things:
                    after = after[: SLACK + 1]
                else:
                    return True
                if any(token.word in self._sounding for token in after):
                    return True
        return False
