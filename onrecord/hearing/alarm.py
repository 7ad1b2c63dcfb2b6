"""Emergencies, which are caught in every state and before the model."""

from collections.abc import Sequence

from onrecord.actions import Alarm
from onrecord.hearing.utterance import Tongue, Utterance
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
        self._dangers = [([token.stem for token in tongue.tokens(words)], Alarm(say)) for words, say in dangers]
        self._things, self._neutral = tongue.stems(rules["things"]), tongue.neutral

    def hear(self, utterance: Utterance) -> Alarm | None:
        stems = [token.stem for token in utterance.tokens]
        return next((alarm for danger, alarm in self._dangers if danger and self._occurs(danger, stems)), None)

    def _occurs(self, danger: list[str], stems: list[str]) -> bool:
        # Small words only signal danger in their own order: "on fire", but not "is the gas fire on".
        loose = not self._neutral.intersection(danger)
        for start in (index for index, stem in enumerate(stems) if stem in danger):
            window = stems[start : start + len(danger) + SLACK * loose]
            if set(danger) <= set(window) if loose else window == danger:
                end = start + max(window.index(stem) for stem in danger)
                if not self._things.intersection(stems[end + 1 : end + 2]):
                    return True
        return False
