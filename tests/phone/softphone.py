"""baresip, worked through its control port."""

import asyncio
import json
from asyncio.subprocess import DEVNULL
from contextlib import asynccontextmanager, suppress

import numpy as np
import soundfile

from models.audio import RATE, from_pcm, resample, silence
from tests.phone.bench import until
from tests.phone.pbx import free_port

LINE_RATE = 8000
WAV_HEADER = 44
CONFIG = """
sip_listen 127.0.0.1:0
net_interface 127.0.0.1
statmode_default off
dns_server 127.0.0.1:{control}
audio_source aufile,{folder}/silence.wav
audio_player aubridge,nowhere
audio_alert aubridge,nowhere
audio_path {folder}
snd_path {folder}
ctrl_tcp_listen 127.0.0.1:{control}
module_path /usr/lib/baresip/modules
module g711.so
module aufile.so
module aubridge.so
module sndfile.so
module_app account.so
module_app menu.so
module_app ctrl_tcp.so
"""


class Softphone:
    def __init__(self, folder, pbx):
        self.folder, self.pbx = folder, pbx
        self.events = []
        self.writer = None

    def seen(self, kind):
        return [event for event in self.events if event.get("type") == kind]

    async def wait_for(self, kind, times=1):
        await until(lambda: len(self.seen(kind)) >= times)
        return self.seen(kind)[-1]

    def do(self, command, params=""):
        message = json.dumps({"command": command, "params": params}).encode()
        self.writer.write(b"%d:%s," % (len(message), message))

    def dial(self, number, pbx=None):
        self.do("dial", f"sip:{number}@127.0.0.1:{(pbx or self.pbx).port}")

    def play(self, path):
        self.do("ausrc", f"aufile,{path}")

    def press(self, key):
        self.do("sndcode", key)

    def record(self, name, samples):
        """baresip hangs up at the end of its file."""
        path, sound = self.folder / f"{name}.wav", np.concatenate([silence(0.3), samples, silence(180)])
        soundfile.write(path, resample(sound, RATE, LINE_RATE), LINE_RATE, "PCM_16")
        return path

    @property
    def heard(self):
        """All that has come out of the earpiece."""
        pcm = b"".join(path.read_bytes()[WAV_HEADER:] for path in self.folder.glob("dump-*-dec.wav"))
        return resample(from_pcm(pcm), LINE_RATE)

    @property
    def trace(self):
        return (self.folder / "output").read_text(errors="replace")

    async def listen(self, reader):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                size = int((await reader.readuntil(b":"))[:-1])
                self.events.append(json.loads((await reader.readexactly(size + 1))[:-1], strict=False))


@asynccontextmanager
async def softphone(folder, pbx, user, registers=False):
    folder.mkdir()
    phone, control = Softphone(folder, pbx), free_port()
    phone.record("silence", silence(0))
    (folder / "config").write_text(CONFIG.format(folder=folder, control=control))
    (folder / "accounts").write_text(f"<sip:{user}@127.0.0.1:{pbx.port}>;regint={600 * registers}\n")
    with (folder / "output").open("w") as output:
        command = ["stdbuf", "-oL", "baresip", "-4", "-s", "-f", folder]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=DEVNULL, stdout=output, stderr=output, cwd=folder
        )
    try:
        await until(lambda: "baresip is ready" in phone.trace)
        reader, phone.writer = await asyncio.open_connection("127.0.0.1", control)
        listening = asyncio.create_task(phone.listen(reader))
        if registers:
            await until(lambda: "[1 binding]" in phone.trace and "Idle" in pbx.ask(f"core show hint {user}"))
        yield phone
        phone.writer.close()
        await listening
    except Exception as error:
        error.add_note(f"{user}: {phone.events}\n{pbx.log[-3000:]}")
        raise
    finally:
        # On this signal it hangs up and logs out.
        process.terminate()
        await process.wait()
