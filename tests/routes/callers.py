"""The two ends of a phone call, for tests that need no sound."""

import asyncio

from onrecord.call import Call
from onrecord.turn import Turn

MOBILE, OTHER_MOBILE, LANDLINE = "07400123456", "07400654321", "02079460123"
OFF_TOPIC = "Who painted the Mona Lisa?"


class Reception:
    """Stands for the phone system."""

    def __init__(self, logged_in=("201", "202"), result="no_answer"):
        self.logged_in, self.result, self.rung = set(logged_in), result, []

    def reachable(self, to):
        return to in self.logged_in

    async def put_through(self, transfer):
        self.rung.append(transfer)
        await asyncio.sleep(0.3)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


class Caller:
    """Hears each reply to its end."""

    def __init__(self, agent, number=MOBILE, operator=None):
        self.agent, self.call = agent, Call(agent, "phone", caller=number, operator=operator)
        self._hear(self.call.greet())

    def says(self, *turns):
        for turn in turns:
            self._hear(self.call.respond(turn))
        return self.reply

    def interrupts(self, text):
        return self.says(Turn(text))

    def presses(self, keys):
        return self.says(Turn(keys, "keypad", after_reply=self.reply.number))

    def mumbles(self, times):
        return self.says(*[Turn("", "mumble")] * times)

    def comes_back(self, result):
        assert self.reply.transfer, self.text
        return self.says(Turn(result, "transfer"))

    def books(self, when="on Thursday at 10 am", name="Nora Quill"):
        assert self.says(f"I'd like to visit Willow Court {when}.", name, "Yes.").committed, self.text
        return self.reply.committed["code"]

    @property
    def text(self):
        return " ".join(sentence.text for sentence in self.reply.sentences)

    def _hear(self, reply):
        self.reply = reply
        for index in range(len(reply.sentences)):
            self.call.played(reply.number, index, "heard")
