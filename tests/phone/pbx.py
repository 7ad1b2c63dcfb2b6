"""A real Asterisk on loopback, with the configuration from deploy/asterisk filled in as its comments say."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

SHIPPED = Path(__file__).parents[2] / "deploy" / "asterisk"
ROOT = Path(os.environ.get("ONRECORD_ASTERISK", "/nonexistent")).absolute()
SIP_PASSWORD = "the-providers-password"
MODULES = """
    res_timing_timerfd res_sorcery_config res_sorcery_memory res_sorcery_astdb res_pjproject res_pjsip res_pjsip_session
    res_pjsip_pubsub res_pjsip_sdp_rtp res_pjsip_caller_id res_pjsip_nat res_pjsip_registrar res_pjsip_header_funcs
    res_pjsip_authenticator_digest res_pjsip_outbound_authenticator_digest res_pjsip_outbound_registration
    res_pjsip_endpoint_identifier_user res_pjsip_endpoint_identifier_ip res_rtp_asterisk res_http_websocket
    res_websocket_client res_curl chan_pjsip chan_websocket bridge_simple pbx_config app_dial app_stack app_exec
    app_voicemail res_adsi codec_alaw codec_ulaw codec_g722 codec_gsm codec_resample format_gsm format_wav func_callerid
    func_channel func_config func_curl func_dialplan func_extstate func_json func_logic func_strings
"""
TRANSPORT = "[udp]\ntype = transport\nprotocol = udp\nbind = 127.0.0.1:{port}\n"
# The office's own phones and its line to the world. `agent` is an extension like any other, for a box that registers.
OFFICE = f"""
[global]
type = global
endpoint_identifier_order = username,ip

[phone](!)
type = endpoint
context = outside
allow = !all,alaw
direct_media = no

[contacts](!)
type = aor
max_contacts = 1
remove_existing = yes

[carrier](phone)
[carrier]
type = identify
endpoint = carrier
match = 127.0.0.1

[private](phone)
callerid = <+442079460999>
callerid_privacy = prohib

[reception](phone)
aors = reception
[reception](contacts)

[agent](phone)
aors = agent
auth = agent
[agent](contacts)
[agent]
type = auth
username = agent
password = {SIP_PASSWORD}
"""
OUTSIDE = """
[outside]
exten => 100,1,Goto(onrecord-incoming,s,1)
exten => 200,1,Dial(PJSIP/agent)
exten => 201,1,Dial(PJSIP/reception)
"""
# Below the range that the system hands out by itself, so that nothing takes a port between the look and its use.
_ports = count(20_000 + os.getpid() % 1000 * 10)


def free_port():
    for port in _ports:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


class Pbx:
    def __init__(self, folder, agent_port, password):
        self.folder, self.port = folder, free_port()
        self.files = {path.name: path.read_text() for path in SHIPPED.glob("*.conf")}
        self.edit("websocket_client.conf", {"7860": str(agent_port), "CHANGE-ME": password})
        places = dict.fromkeys(["etc", "db", "key", "spool", "run", "log", "agi", "varlib"], folder)
        places |= {"mod": next(ROOT.glob("usr/lib/*/asterisk/modules")), "data": folder}
        (folder / "documentation").symlink_to(ROOT / "usr/share/asterisk/documentation")
        (folder / "sounds").mkdir()
        (folder / "sounds/en").symlink_to(ROOT / "usr/share/asterisk/sounds/en_US_f_Allison")
        self.files |= {
            "asterisk.conf": "[directories]\n" + "".join(f"ast{name}dir = {path}\n" for name, path in places.items()),
            "modules.conf": "[modules]\n" + "".join(f"load = {module}.so\n" for module in MODULES.split()),
            "logger.conf": "[logfiles]\nfull = notice,warning,error,verbose(3)\n",
            "indications.conf": (ROOT / "etc/asterisk/indications.conf").read_text(),
            "voicemail.conf": "[general]\nformat = wav\n[default]\nreception = 1234,Reception\n",
            "extensions.conf": "#include office.conf\n",
        }

    def edit(self, name, changes):
        for old, new in changes.items():
            assert old in self.files[name]
            self.files[name] = self.files[name].replace(old, new)

    def as_office(self):
        self.files["pjsip.conf"] = TRANSPORT.format(port=self.port) + OFFICE
        self.files["extensions.conf"] += OUTSIDE
        return self

    def as_extension_of(self, provider):
        account = {"sip.example.com": f"127.0.0.1:{provider.port}", "EXTENSION": "agent", "CHANGE-ME": SIP_PASSWORD}
        self.edit("hosted.conf", account | {"0.0.0.0:5060": f"127.0.0.1:{self.port}"})
        self.files["office.conf"] = re.sub(r"(?m)^exten => reception.*\n", "", self.files["office.conf"])
        self.edit("office.conf", {";exten => reception": "exten => reception"})
        self.files["pjsip.conf"] = "#include hosted.conf\n"
        return self

    @property
    def log(self):
        return (self.folder / "full").read_text(errors="replace") if (self.folder / "full").exists() else ""

    @property
    def _command(self):
        return [ROOT / "asterisk", "-C", self.folder / "asterisk.conf"]

    def ask(self, command):
        return subprocess.run([*self._command, "-rx", command], capture_output=True, text=True, timeout=60).stdout

    @contextmanager
    def running(self):
        for name, text in self.files.items():
            (self.folder / name).write_text(text)
        with (self.folder / "output").open("w") as output:
            process = subprocess.Popen([*self._command, "-f"], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while "Asterisk Ready" not in self.log:
                assert process.poll() is None, (self.folder / "output").read_text()
                assert time.monotonic() < deadline, self.log
                time.sleep(0.05)
            yield self
        finally:
            process.kill()
            process.wait()
