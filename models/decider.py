from onrecord.decision import EvidenceAlone
from onrecord.settings import ModelSettings


def load_decider(settings: ModelSettings) -> EvidenceAlone:
    return EvidenceAlone()
