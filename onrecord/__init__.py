"""The core: everything that decides what may be said. Imports no Pipecat and no model runtime."""
